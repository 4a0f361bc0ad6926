#pragma once

#include <cstdint>

#include "base/bytes.hpp"

// What an archive may hold. Each is far above what real releases bring, and docs/limits.md lists them.
namespace wheelsmith::limits {

constexpr std::uint64_t gibibyte = 1024 * mebibyte;

constexpr std::uint64_t members = 1'000'000;
constexpr std::uint64_t name_length = 4096;
constexpr std::uint64_t unpacked_size = 64 * gibibyte;
constexpr std::uint64_t expansion = 100;
constexpr std::uint64_t expansion_counts_from = 8 * gibibyte;
constexpr std::uint64_t metadata_size = 4 * mebibyte;
constexpr std::uint64_t listing_size = 64 * mebibyte;
constexpr std::uint64_t metadata_fields = 20'000;
constexpr std::uint64_t tags = 10'000;
constexpr std::uint64_t specifier_clauses = 1000;
constexpr std::uint64_t readme_marks = 200'000;

/// Adds up the sizes that an archive's members claim, before any of them is unpacked.
class Tally {
 public:
  explicit Tally(std::uint64_t archive_size) : archive_size_(archive_size) {}
  /// Throws Error once a limit is passed.
  void add(std::string_view name, std::uint64_t size);

 private:
  std::uint64_t archive_size_;
  std::uint64_t count_ = 0;
  std::uint64_t total_ = 0;
};

}  // namespace wheelsmith::limits
