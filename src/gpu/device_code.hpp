#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "elf/layout.hpp"
#include "gpu/target.hpp"

namespace wheelsmith::gpu {

enum class Compression : std::uint8_t { None, Quick, Zstd };

/// Code for one target.
struct Image {
  Target target;
  bool is_ptx = false;
  /// NVIDIA only: {9, 0} for PTX 9.0, or the version of a cubin's format.
  std::array<std::uint16_t, 2> version = {};
  Compression compression = Compression::None;
  /// Where its entry starts, from the start of its container. In a compressed bundle, it means nothing.
  std::uint64_t offset = 0;
  /// As stored, with its header. Of images that are compressed together, its share of the whole.
  std::uint64_t size = 0;
  /// Whether it is not stored here, and the driver links it from the library's relocatable code.
  bool is_linked_on_loading = false;

  /// "gfx950", "sm_90", or "compute_90" for PTX.
  std::string label() const;
  /// By what it runs on, wherever it is stored.
  bool operator==(const Image& other) const { return target == other.target && is_ptx == other.is_ptx; }
};

/// The images that one source file was compiled to: a CUDA fat binary or a HIP offload bundle.
struct Container {
  std::vector<Image> images;
  std::uint64_t offset = 0;  ///< In the file.
  std::uint64_t size = 0;
  /// Whether it is in the file, and each of its entries is one image.
  bool can_be_pruned = false;
  bool has_unknown_entries = false;
  /// Whether it plainly has no function or variable. nvcc adds such a container to whatever it links.
  bool is_hollow = false;
  /// Whether it is from nvcc's -rdc, and so runs only once it is linked with the library's other such code.
  bool is_relocatable = false;

  Family family() const { return images.front().target.family; }
};

/// The containers of one library or program. Each has an image at least.
struct DeviceCode {
  std::vector<Container> loadable;
  /// The relocatable and hollow ones, which serve no GPU by themselves.
  std::vector<Container> auxiliary;
  /// Whether a container was left out because all of its entries are of unknown kinds.
  bool has_unknown_code = false;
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
  DeviceCode read(const ByteSource& file, const elf::Layout& layout) const;

 private:
  struct Found {
    Family family;
    Container container;
    std::uint64_t next = 0;  ///< The first byte after it that is not zero.
  };

  static Found read_at(const ByteSource& file, std::uint64_t offset, Family family);
  std::vector<Container> read_section(const ByteSource& file, const elf::Section& section,
                                      Family family) const;

  std::map<std::uint64_t, Found> scouted_;
};

}  // namespace wheelsmith::gpu
