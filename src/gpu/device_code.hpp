#pragma once

#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "elf/layout.hpp"
#include "gpu/target.hpp"

namespace wheelsmith::gpu {

/// Code for one target.
struct Image {
  Target target;
  bool is_ptx = false;

  /// "gfx950", "sm_90", or "compute_90" for PTX.
  std::string label() const;
  bool operator==(const Image&) const = default;
};

/// The images that one source file was compiled to.
using Container = std::vector<Image>;

/// Finds the CUDA and HIP fat binaries in a host library or program. Throws Error if one is malformed.
std::vector<Container> read_device_code(const ByteSource& file, const elf::Layout& layout);

/// Each takes the content of its section.
std::vector<Container> read_cuda_fat_binaries(const ByteSource& section);
std::vector<Container> read_hip_bundles(const ByteSource& section);

/// The offset of the next byte that is not zero, or the size.
std::uint64_t skip_padding(const ByteSource& section, std::uint64_t offset);

}  // namespace wheelsmith::gpu
