// A cubin has a section for each function. Other sections name the one that they belong to: its shared
// memory, its constants and its relocations. .nv.info lists attributes of the functions, by their symbols.

#include "base/lists.hpp"
#include "gpu/code_object.hpp"
#include "gpu/constant_banks.hpp"

namespace wheelsmith::gpu {
namespace {

constexpr std::uint8_t symbol_is_kernel = 0x10;
constexpr std::uint8_t format_with_size = 4;
constexpr std::uint8_t attribute_frame_size = 0x11;
constexpr std::uint8_t attribute_stack_size = 0x12;
constexpr std::uint8_t attribute_registers = 0x2F;
/// The stack of a recursive kernel has no known size.
constexpr std::uint32_t unknown_size = 0xFFFFFFFF;

/// The keys are a symbol's index and an attribute.
using CubinAttributes = std::map<std::pair<std::uint32_t, std::uint8_t>, std::uint32_t>;

struct InfoEntry {
  std::uint8_t attribute = 0;
  std::string_view value;  ///< It is empty if the entry holds its value in its header.
};

std::vector<InfoEntry> entries_of(std::string_view table) {
  std::vector<InfoEntry> entries;
  for (ByteReader in(table); in.remaining() >= 4;) {
    const std::uint8_t format = in.u8();
    const std::uint8_t attribute = in.u8();
    const std::uint16_t size = in.u16();
    entries.push_back({.attribute = attribute, .value = in.take(format == format_with_size ? size : 0)});
  }
  return entries;
}

CubinAttributes read_attributes(std::string_view table) {
  CubinAttributes attributes;
  for (const InfoEntry& entry : entries_of(table)) {
    if (entry.value.size() != 8) continue;
    ByteReader value(entry.value);
    const std::uint32_t symbol = value.u32();
    if (const std::uint32_t number = value.u32(); number != unknown_size)
      attributes[{symbol, entry.attribute}] = number;
  }
  return attributes;
}

/// The instructions leave gaps for the addresses of functions and variables.
void add_relocations(CodeObject& file, const elf::Section& table, CodeObject::Function& function) {
  for (const CodeObject::Relocation& it : file.relocations(table)) {
    const std::uint64_t addend = it.symbol->type == STT_SECTION ? 0 : it.addend;
    function.digest +=
        extended(0, encode_number(file.identity_of(*it.symbol) + addend, 8) + encode_number(it.offset, 8));
    if (it.symbol->type == STT_FUNC) function.callees.push_back(it.symbol->section);
  }
}

/// Hashes the limits on a kernel's launch, such as those of __launch_bounds__, among its own attributes.
std::uint64_t digest_of_launch_limits(std::string_view table) {
  constexpr std::array<std::uint8_t, 3> block_and_cluster_sizes = {0x05, 0x10, 0x3D};
  std::uint64_t digest = 0;
  for (const auto& [attribute, value] : entries_of(table)) {
    if (contains(block_and_cluster_sizes, attribute)) digest += extended(attribute, value);
  }
  return digest;
}

}  // namespace

std::vector<Kernel> kernels_of_cubin(CodeObject& file) {
  CodeObject::Functions functions;  // By section, like the next.
  std::map<std::uint64_t, std::uint64_t> shared_memory;
  CubinAttributes attributes;
  const ConstantBanks banks(file);
  for (std::uint64_t index = 0; index < file.layout().sections.size(); ++index) {
    const elf::Section& section = file.section(index);
    const std::string& name = section.name;
    if (name == ".nv.info") {
      attributes = read_attributes(file.content(section));
    } else if (name.starts_with(".nv.info.")) {
      functions[file.owner_of(section)].digest += digest_of_launch_limits(file.content(section));
    } else if (name.starts_with(".text.")) {
      functions[index].digest += banks.digest_of(file.content(section));
    } else if (name.starts_with(".nv.constant2.")) {
      // These are literals that did not fit into the instructions.
      functions[file.owner_of(section)].digest += extended(1, file.content(section));
    } else if (name.starts_with(".nv.shared.")) {
      shared_memory[file.owner_of(section)] = section.size;
    } else if (name.starts_with(".rel.text.") || name.starts_with(".rela.text.")) {
      add_relocations(file, section, functions[file.owner_of(section)]);
    }
  }

  std::vector<Kernel> kernels;
  for (std::uint32_t index = 0; index < file.symbols().size(); ++index) {
    const CodeObject::Symbol& symbol = file.symbol(index);
    if (symbol.type != STT_FUNC || (symbol.other & symbol_is_kernel) == 0 || symbol.section == SHN_UNDEF)
      continue;
    const elf::Section& text = file.section(symbol.section);
    const auto attribute = [&](std::uint8_t which, std::uint32_t otherwise) {
      const auto found = attributes.find({index, which});
      return found == attributes.end() ? otherwise : found->second;
    };
    // Older toolkits keep the count of registers in the top byte of sh_info.
    kernels.push_back({.symbol = stable_symbol(symbol.name),
                       .code = {.bytes = text.size,
                                .registers = attribute(attribute_registers, file.owner_of(text) >> 24U),
                                .stack = attribute(attribute_stack_size, attribute(attribute_frame_size, 0)),
                                .shared = static_cast<std::uint32_t>(shared_memory[symbol.section]),
                                .digest = file.digest_with_callees(functions, symbol.section)}});
  }
  return kernels;
}

}  // namespace wheelsmith::gpu
