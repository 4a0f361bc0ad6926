#include "gpu/device_code.hpp"

#include <cstring>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "gpu/fat_binary.hpp"

namespace wheelsmith::gpu {
namespace {

constexpr std::uint64_t alignment = 8;

/// The offset of the next byte that is not zero, or the size.
std::uint64_t skip_padding(const ByteSource& file, std::uint64_t offset) {
  static const std::string zeros(mebibyte / 16, '\0');
  // Padding is short, unless the container has been pruned.
  for (std::uint64_t step = 64; offset < file.size();
       step = std::min<std::uint64_t>(2 * step, zeros.size())) {
    const std::string block = file.bytes(offset, std::min(step, file.size() - offset));
    if (!zeros.starts_with(block)) return offset + block.find_first_not_of('\0');
    offset += block.size();
  }
  return file.size();
}

std::uint32_t word_at(std::string_view bytes, size_t at = 0) {
  std::uint32_t word = 0;
  std::memcpy(&word, &bytes[at], sizeof word);
  return word;
}

/// The first aligned place that starts as a fat binary does, or the size.
size_t find_magic(std::string_view block) {
  const std::uint32_t cuda = word_at(cuda_magic);
  const std::uint32_t hip = word_at(hip_magic);
  const std::uint32_t compressed_hip = word_at(compressed_hip_magic);
  const auto is_magic = [&](size_t at) {
    const std::uint32_t word = word_at(block, at);
    return static_cast<unsigned>(word == cuda) | static_cast<unsigned>(word == hip) |
           static_cast<unsigned>(word == compressed_hip);
  };
  // Nearly every block has none, which a loop without branches sees fastest.
  const size_t count = block.size() / alignment;
  unsigned any = 0;
  for (size_t i = 0; i < count; ++i) any |= is_magic(i * alignment);
  for (size_t i = 0; any != 0 && i < count; ++i) {
    if (is_magic(i * alignment) != 0) return i * alignment;
  }
  return block.size();
}

/// Whether a unit of relocatable code can be linked wherever some PTX runs. NVIDIA's device runtime has
/// machine code for each GPU, and PTX only for those after the last.
bool keeps_up_with(const Container& unit, const Image& ptx) {
  const auto is_plain_ptx = [](const Image& image) { return image.is_ptx && image.target.suffix().empty(); };
  const unsigned sm = ptx.target.sm();
  const auto serves_it = [&](const Image& image) {
    return image.target.sm() <= sm && (is_plain_ptx(image) || image.target.sm() / 10 == sm / 10);
  };
  return contains(unit.images, ptx) ||
         (std::ranges::any_of(unit.images, is_plain_ptx) && std::ranges::any_of(unit.images, serves_it));
}

/// The PTX from which the driver can link the units anew. It needs code from every one of them.
std::vector<Image> linkable_ptx(const std::vector<Container>& units) {
  std::vector<Image> linkable;
  for (const Container& unit : units) {
    for (Image image : unit.images) {
      image.size = 0;
      image.is_linked_on_loading = true;
      if (image.is_ptx) add_unique(linkable, image);
    }
  }
  std::erase_if(linkable, [&](const Image& ptx) {
    return !std::ranges::all_of(units, [&](const Container& unit) { return keeps_up_with(unit, ptx); });
  });
  return linkable;
}

}  // namespace

std::string Image::label() const { return is_ptx ? "compute_" + target.name.substr(3) : target.name; }

DeviceCodeReader::Found DeviceCodeReader::read_at(const ByteSource& file, std::uint64_t offset,
                                                  Family family) {
  const Slice rest(file, offset, file.size() - offset);
  Container container = family == Family::Cuda ? read_cuda_fat_binary(rest) : read_hip_bundle(rest);
  if (container.size > rest.size()) fail("it reaches past the end");
  container.offset = offset;
  const std::uint64_t next = skip_padding(file, offset + container.size);
  return {.family = family, .container = std::move(container), .next = next};
}

void DeviceCodeReader::scout(const ByteSource& file) {
  // A false start may have read far ahead, so a file that is full of them is not worth scouting.
  unsigned false_starts_left = 16;
  std::string block;
  for (std::uint64_t offset = 0; offset < file.size() && false_starts_left > 0;) {
    block.resize(std::min(mebibyte / 32, file.size() - offset));
    file.read(offset, block);
    const size_t magic = find_magic(block);
    offset += magic;
    if (magic == block.size()) continue;
    try {
      const Family family =
          block.substr(magic, cuda_magic.size()) == cuda_magic ? Family::Cuda : Family::Rocm;
      offset =
          round_up(scouted_.emplace(offset, read_at(file, offset, family)).first->second.next, alignment);
    } catch (const Error&) {
      --false_starts_left;
      offset += alignment;
    }
  }
}

std::vector<Container> DeviceCodeReader::read_section(const ByteSource& file, const elf::Section& section,
                                                      Family family) const {
  if (!file.holds(section.offset, section.size))
    fail("section {} reaches past the end of the file", section.name);
  const Slice up_to_its_end(file, 0, section.offset + section.size);
  std::vector<Container> containers;
  std::uint64_t offset =
      scouted_.contains(section.offset) ? section.offset : skip_padding(up_to_its_end, section.offset);
  try {
    while (offset < up_to_its_end.size()) {
      const auto known = scouted_.find(offset);
      const bool fits = known != scouted_.end() && known->second.family == family &&
                        offset + known->second.container.size <= up_to_its_end.size();
      Found found = fits ? known->second : read_at(up_to_its_end, offset, family);
      if (!found.container.images.empty() || found.container.has_unknown_entries)
        containers.push_back(std::move(found.container));
      offset = found.next;
    }
  } catch (const Error& error) {
    fail("section {}, at offset {}: {}", section.name, offset - section.offset, error.what());
  }
  return containers;
}

DeviceCode DeviceCodeReader::read(const ByteSource& file, const elf::Layout& layout) const {
  DeviceCode code;
  for (const elf::Section& section : layout.sections) {
    const bool is_relocatable = section.name == "__nv_relfatbin";
    const bool is_cuda = is_relocatable || section.name == ".nv_fatbin";
    if (section.type == SHT_NOBITS || (!is_cuda && section.name != ".hip_fatbin")) continue;
    for (Container& container : read_section(file, section, is_cuda ? Family::Cuda : Family::Rocm)) {
      container.is_relocatable = is_relocatable;
      if (container.images.empty()) {
        code.has_unknown_code = true;
      } else {
        (is_relocatable ? code.auxiliary : code.loadable).push_back(std::move(container));
      }
    }
  }
  if (code.auxiliary.empty()) {
    std::ranges::copy_if(code.loadable, std::back_inserter(code.auxiliary), &Container::is_hollow);
    std::erase_if(code.loadable, [](const Container& container) { return container.is_hollow; });
    return code;
  }
  // The device linker writes no PTX, which is how its containers are told from the others.
  const std::vector<Image> linkable = linkable_ptx(code.auxiliary);
  for (Container& container : code.loadable) {
    if (container.family() == Family::Cuda && std::ranges::none_of(container.images, &Image::is_ptx))
      append(container.images, linkable);
  }
  return code;
}

}  // namespace wheelsmith::gpu
