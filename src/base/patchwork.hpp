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

  // Each of these lays a patch over what is there. What no patch covers reads as zeros.
  void copy(std::uint64_t offset, std::uint64_t from, std::uint64_t count);
  void write(std::uint64_t offset, std::string bytes);

 private:
  struct Patch {
    std::uint64_t offset = 0;
    std::uint64_t count = 0;
    std::uint64_t from = 0;  ///< In the original, unless it has bytes of its own.
    std::string bytes;
  };

  void add(Patch patch);
  void read_within_bounds(std::uint64_t offset, std::span<char> into) const override;

  const ByteSource* original_;
  std::vector<Patch> patches_;
  std::uint64_t size_ = 0;
};

}  // namespace wheelsmith
