#pragma once

#include <optional>

#include "gpu/device_code.hpp"
#include "sys/file.hpp"

namespace wheelsmith::gpu {

/// A container, and which of its images stay.
struct Pruning {
  Container container;
  std::vector<Image> kept;  ///< Never empty.
};

/// A file with images taken out of its containers. Each container keeps its address, and what it no longer
/// needs reads as zeros, so no relocation changes and the file keeps its size.
class PrunedFile : public ByteSource {
 public:
  /// `original` must outlive it. Bundles that are compressed anew wait in a scratch file in that folder.
  PrunedFile(const ByteSource& original, std::vector<Pruning> prunings, fs::path scratch_folder);
  PrunedFile(const PrunedFile&) = delete;
  PrunedFile& operator=(const PrunedFile&) = delete;
  std::uint64_t size() const override { return original_->size(); }

  /// Why containers were left as they were, once for each.
  const Strings& refusals() const { return refusals_; }

 private:
  /// A run of the result. Between two runs there are zeros.
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    const ByteSource* source = nullptr;  ///< Null if it has bytes of its own.
    std::uint64_t from = 0;
    std::string bytes;
  };
  using Extents = std::vector<Extent>;

  Extents prune(const Pruning& pruning);
  Extents prune_compressed_bundle(const Pruning& pruning);
  Extent unchanged(std::uint64_t offset, std::uint64_t size) const;
  static Extent written(std::uint64_t offset, std::string bytes);
  void read_within_bounds(std::uint64_t offset, std::span<char> into) const override;

  const ByteSource* original_;
  fs::path scratch_folder_;
  std::optional<sys::File> scratch_;
  Extents extents_;  ///< Sorted.
  Strings refusals_;
};

}  // namespace wheelsmith::gpu
