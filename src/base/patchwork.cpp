#include "base/patchwork.hpp"

#include <algorithm>
#include <cstring>

namespace wheelsmith {
namespace {

template <class Patches>
bool lay_over(const Patches& patches, std::uint64_t offset, std::span<char> bytes) {
  bool any = false;
  for (const auto& [start, patch] : patches) {
    const std::uint64_t first = std::max(start, offset);
    const std::uint64_t end = std::min(start + patch.size(), offset + bytes.size());
    if (first >= end) continue;
    patch.read(first - start, bytes.subspan(first - offset, end - first));
    any = true;
  }
  return any;
}

}  // namespace

void Patchwork::copy(std::uint64_t offset, const Slice& part) {
  size_ = std::max(size_, offset + part.size());
  copied_.emplace_back(offset, part);
}

void Patchwork::write(std::uint64_t offset, std::string bytes) {
  size_ = std::max(size_, offset + bytes.size());
  written_.emplace_back(offset, std::move(bytes));
}

bool Patchwork::write_over(std::uint64_t offset, std::span<char> bytes) const {
  return lay_over(written_, offset, bytes);
}

void Patchwork::read_within_bounds(std::uint64_t offset, std::span<char> into) const {
  // The first copy is often a whole file, which leaves nothing to zero.
  const bool is_covered =
      !copied_.empty() && copied_[0].first == 0 && copied_[0].second.holds(offset, into.size());
  if (!is_covered) std::memset(into.data(), 0, into.size());
  lay_over(copied_, offset, into);
  write_over(offset, into);
}

}  // namespace wheelsmith
