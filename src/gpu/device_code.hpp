#pragma once

#include <map>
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

/// A container, and where its fat binary starts in the file.
struct PlacedContainer {
  std::uint64_t offset = 0;
  Container images;
};

/// Finds the CUDA and HIP fat binaries in a host library or program.
///
/// Only the section table, at the end of the file, says where they are, and going back costs a compressed
/// file a second inflating. So `scout` can note whatever looks like one on the way there.
class DeviceCodeReader {
 public:
  /// Reads the file once, from start to end. It never changes what `read` gives.
  void scout(const ByteSource& file);
  /// Throws Error if a fat binary is malformed.
  std::vector<Container> read(const ByteSource& file, const elf::Layout& layout) const;
  std::vector<PlacedContainer> locate(const ByteSource& file, const elf::Layout& layout) const;

 private:
  struct Found {
    Family family;
    Container images;
    std::uint64_t end = 0;
    std::uint64_t next = 0;  ///< The first byte after it that is not zero.
  };

  static Found read_at(const ByteSource& file, std::uint64_t offset, Family family);
  std::vector<PlacedContainer> read_section(const ByteSource& file, const elf::Section& section,
                                            Family family) const;

  std::map<std::uint64_t, Found> scouted_;
};

}  // namespace wheelsmith::gpu
