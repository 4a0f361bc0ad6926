#pragma once

#include <optional>
#include <string>
#include <vector>

#include "elf/summary.hpp"

namespace wheelsmith::elf {

/// A 64-bit file's memory as the loader would leave it at base address 0, before any of its code runs.
class LoadedImage {
 public:
  /// Both arguments must outlive the image. Throws Error if the relocations are malformed.
  LoadedImage(const ByteSource& file, const Summary& summary);

  const Summary& summary() const { return *summary_; }
  /// Returns up to `count` bytes, before relocation. It stops where the file's part of a segment ends.
  std::string bytes_at(std::uint64_t address, std::uint64_t count) const;
  /// Returns the 64-bit number at an address. Memory that the file does not fill reads as zero.
  std::uint64_t word_at(std::uint64_t address) const;
  /// Returns the target of the pointer at an address, or nothing if it is null or leads to another file.
  std::optional<std::uint64_t> pointer_at(std::uint64_t address) const;
  /// Returns the imported symbol whose address the loader puts at `address`, or null.
  const Symbol* import_at(std::uint64_t address) const;

 private:
  struct Pointer {
    std::uint64_t place = 0;
    std::uint64_t target = 0;
    const Symbol* import = nullptr;
  };
  const Pointer* find(std::uint64_t address) const;

  const ByteSource* file_;
  const Summary* summary_;
  std::vector<Pointer> pointers_;  ///< Sorted by place.
};

}  // namespace wheelsmith::elf
