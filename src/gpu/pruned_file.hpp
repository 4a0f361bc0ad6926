#pragma once

#include <optional>

#include "base/patchwork.hpp"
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
class PrunedFile : public Patchwork {
 public:
  /// `original` must outlive it. Bundles that are compressed anew wait in a scratch file in that folder.
  PrunedFile(const ByteSource& original, std::vector<Pruning> prunings, fs::path scratch_folder);
  PrunedFile(const PrunedFile&) = delete;
  PrunedFile& operator=(const PrunedFile&) = delete;

  /// Why containers were left as they were, once for each.
  const Strings& refusals() const { return refusals_; }

 private:
  void keep(std::uint64_t offset, std::uint64_t size) { copy(offset, Slice(*original_, offset, size)); }
  void prune(const Pruning& pruning);
  void prune_compressed_bundle(const Pruning& pruning);

  const ByteSource* original_;
  fs::path scratch_folder_;
  std::optional<sys::File> scratch_;
  Strings refusals_;
};

}  // namespace wheelsmith::gpu
