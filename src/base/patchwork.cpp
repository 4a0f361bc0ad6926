#include "base/patchwork.hpp"

#include <algorithm>
#include <cstring>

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

std::span<char> Patchwork::Patch::part_of(std::uint64_t start, std::span<char> all) const {
  const std::uint64_t first = std::max(offset, start);
  const std::uint64_t end = std::min(offset + count, start + all.size());
  return first < end ? all.subspan(first - start, end - first) : std::span<char>();
}

bool Patchwork::write_over(std::uint64_t offset, std::span<char> bytes) const {
  bool any = false;
  for (const Patch& patch : patches_) {
    const std::span<char> part = patch.part_of(offset, bytes);
    if (patch.bytes.empty() || part.empty()) continue;
    patch.bytes.copy(part.data(), part.size(), std::max(patch.offset, offset) - patch.offset);
    any = true;
  }
  return any;
}

void Patchwork::read_within_bounds(std::uint64_t offset, std::span<char> into) const {
  if (patches_.front().part_of(offset, into).size() < into.size()) std::memset(into.data(), 0, into.size());
  for (const Patch& patch : patches_) {
    const std::span<char> part = patch.part_of(offset, into);
    if (patch.bytes.empty() && !part.empty())
      original_->read(patch.from + (std::max(patch.offset, offset) - patch.offset), part);
  }
  write_over(offset, into);
}

}  // namespace wheelsmith
