#include "base/patchwork.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace wheelsmith {

void Patchwork::copy(std::uint64_t offset, std::uint64_t from, std::uint64_t count) {
  if (!original_->holds(from, count))
    fail("{} bytes at offset {} reach past the end of the file", count, from);
  add({.offset = offset, .count = count, .from = from});
}

void Patchwork::write(std::uint64_t offset, std::string bytes) {
  add({.offset = offset, .count = bytes.size(), .bytes = std::move(bytes)});
}

void Patchwork::add(Patch patch) {
  size_ = std::max(size_, patch.offset + patch.count);
  patches_.push_back(std::move(patch));
}

void Patchwork::read_within_bounds(std::uint64_t offset, std::span<char> into) const {
  std::ranges::fill(into, '\0');
  for (const Patch& patch : patches_) {
    const std::uint64_t start = std::max(patch.offset, offset);
    const std::uint64_t end = std::min(patch.offset + patch.count, offset + into.size());
    if (start >= end) continue;
    const std::span<char> part = into.subspan(start - offset, end - start);
    if (patch.bytes.empty()) {
      original_->read(patch.from + (start - patch.offset), part);
    } else {
      patch.bytes.copy(part.data(), part.size(), start - patch.offset);
    }
  }
}

}  // namespace wheelsmith
