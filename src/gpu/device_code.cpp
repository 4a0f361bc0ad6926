#include "gpu/device_code.hpp"

#include "base/error.hpp"
#include "base/lists.hpp"

namespace wheelsmith::gpu {

std::string Image::label() const { return is_ptx ? "compute_" + target.name.substr(3) : target.name; }

std::uint64_t skip_padding(const ByteSource& section, std::uint64_t offset) {
  while (offset < section.size()) {
    const std::string block = section.bytes(offset, std::min<std::uint64_t>(512, section.size() - offset));
    if (const size_t found = block.find_first_not_of('\0'); found != std::string::npos) return offset + found;
    offset += block.size();
  }
  return section.size();
}

std::vector<Container> read_device_code(const ByteSource& file, const elf::Layout& layout) {
  std::vector<Container> containers;
  for (const elf::Section& section : layout.sections) {
    const bool cuda = section.name == ".nv_fatbin";
    if (section.type == SHT_NOBITS || (!cuda && section.name != ".hip_fatbin")) continue;
    try {
      const Slice content(file, section.offset, section.size);
      append(containers, cuda ? read_cuda_fat_binaries(content) : read_hip_bundles(content));
    } catch (const Error& error) {
      fail("section {}: {}", section.name, error.what());
    }
  }
  return containers;
}

}  // namespace wheelsmith::gpu
