#pragma once

#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace wheelsmith {

/// Bytes put together from parts of another source, which must outlive it, and from new ones.
class Patchwork : public ByteSource {
 public:
  explicit Patchwork(const ByteSource& original) : original_(&original) {}
  std::uint64_t size() const override { return size_; }

  // Written bytes lie over copied ones, and later over earlier. What neither covers reads as zeros.
  void copy(std::uint64_t offset, std::uint64_t from, std::uint64_t count);
  void write(std::uint64_t offset, std::string bytes);

  /// Applies only the written patches, to bytes that stand at `offset`. Returns whether any fell among them.
  bool write_over(std::uint64_t offset, std::span<char> bytes) const;

 private:
  struct Patch {
    std::uint64_t offset = 0;
    std::uint64_t count = 0;
    std::uint64_t from = 0;  ///< In the original, unless it has bytes of its own.
    std::string bytes;

    /// The part of some bytes at `start` that it covers.
    std::span<char> part_of(std::uint64_t start, std::span<char> all) const;
  };

  void add(Patch patch);
  void read_within_bounds(std::uint64_t offset, std::span<char> into) const override;

  const ByteSource* original_;
  std::vector<Patch> patches_;
  std::uint64_t size_ = 0;
};

}  // namespace wheelsmith
