#pragma once

#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace wheelsmith {

/// Bytes put together from parts of other sources, which must outlive it, and from new ones.
class Patchwork : public ByteSource {
 public:
  std::uint64_t size() const override { return size_; }

  // Written bytes lie over copied ones, and later over earlier. What neither covers reads as zeros.
  void copy(std::uint64_t offset, const Slice& part);
  void write(std::uint64_t offset, std::string bytes);

  /// Applies only the written patches, to bytes that stand at `offset`. Returns whether any fell among them.
  bool write_over(std::uint64_t offset, std::span<char> bytes) const;

 private:
  void read_within_bounds(std::uint64_t offset, std::span<char> into) const override;

  // Each patch is paired with its offset.
  std::vector<std::pair<std::uint64_t, Slice>> copied_;
  std::vector<std::pair<std::uint64_t, MemorySource>> written_;
  std::uint64_t size_ = 0;
};

}  // namespace wheelsmith
