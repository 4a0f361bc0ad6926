// An AMD code object is a shared library for the GPU. Its notes describe the kernels in MessagePack, and all
// functions share one section. LLVM's "User Guide for AMDGPU Backend" has the details.

#include <utility>

#include "base/error.hpp"
#include "base/msgpack.hpp"
#include "gpu/code_object.hpp"

namespace wheelsmith::gpu {
namespace {

constexpr std::uint32_t note_metadata = 32;
constexpr std::uint32_t note_metadata_of_version_2 = 10;

/// Functions and variables, by address.
using AddressMap = std::map<std::uint64_t, const CodeObject::Symbol*>;

/// A file that was linked from assembly has a note for each of its parts.
Value::List described_kernels(CodeObject& file) {
  Value::List kernels;
  for (const elf::Section& section : file.layout().sections) {
    if (section.type != SHT_NOTE) continue;
    for (ByteReader in(file.content(section)); in.remaining() >= sizeof(Elf64_Nhdr);) {
      const std::uint64_t name_size = in.u32();
      const std::uint64_t size = in.u32();
      const std::uint32_t type = in.u32();
      const std::string_view owner = in.take(round_up(name_size, 4));
      const std::string_view note = in.take(size);
      in.skip(std::min<std::uint64_t>(round_up(size, 4) - size, in.remaining()));
      if (owner.starts_with("AMD") && type == note_metadata_of_version_2)
        fail("it is a code object of version 2, which ROCm no longer loads");
      if (owner.starts_with("AMDGPU") && type == note_metadata)
        append(kernels, parse_msgpack(note, ".args")["amdhsa.kernels"].items());
    }
  }
  return kernels;
}

/// A function that was written in assembly may have no size, and then ends where the next one starts.
std::uint64_t extent_of(const CodeObject::Symbol& function, const AddressMap& places,
                        const CodeObject& file) {
  if (function.size != 0) return function.size;
  const elf::Section& home = file.section(function.section);
  const auto next = places.upper_bound(function.address);
  const bool has_next = next != places.end() && next->second->section == function.section;
  return (has_next ? next->first : home.address + home.size) - function.address;
}

/// Returns the register that s_getpc_b64 writes, whose opcode differs on gfx9, gfx10 and gfx11.
std::optional<std::uint32_t> register_for_own_address(std::uint32_t word) {
  const std::uint32_t opcode = word & 0xFF80FFFFU;
  if (opcode != 0xBE801C00 && opcode != 0xBE801F00 && opcode != 0xBE804700) return std::nullopt;
  return word >> 16U & 0x7FU;
}

/// Zeroes the literal of the next s_add_u32 or s_addc_u32 on that register, and returns it.
std::optional<std::int32_t> take_distance(std::span<std::uint32_t> words, std::uint32_t opcode,
                                          std::uint32_t scalar) {
  constexpr size_t farthest = 8;
  const std::uint32_t instruction = opcode | scalar << 16U | 0xFF00U | scalar;
  for (size_t i = 0; i < farthest && i + 1 < words.size(); ++i) {
    if (words[i] == instruction) return static_cast<std::int32_t>(std::exchange(words[i + 1], 0));
  }
  return std::nullopt;
}

/// A function's instructions without their distances, and the addresses that those led to.
struct Instructions {
  std::uint64_t digest = 0;
  std::vector<std::uint64_t> reached;
};

/// Code reaches a function or variable by adding a distance to its own address. That distance changes when
/// anything between the two does, so it is left out of the digest.
Instructions read_instructions(const CodeObject::Symbol& symbol, const AddressMap& places, CodeObject& file) {
  constexpr std::uint32_t add_low_half = 0x80000000;
  constexpr std::uint32_t add_high_half = 0x82000000;
  const std::string_view code = file.content(symbol, extent_of(symbol, places, file));
  std::vector<std::uint32_t> words((code.size() / 4) + 1);
  code.copy(reinterpret_cast<char*>(words.data()), code.size());
  Instructions instructions;
  for (size_t i = 0; i < words.size(); ++i) {
    const auto scalar = register_for_own_address(words[i]);
    if (!scalar) continue;
    const auto distance = take_distance(std::span(words).subspan(i + 1), add_low_half, *scalar);
    if (!distance) continue;
    take_distance(std::span(words).subspan(i + 1), add_high_half, *scalar + 1);
    instructions.reached.push_back(symbol.address + (4 * (i + 1)) + static_cast<std::uint64_t>(*distance));
  }
  instructions.digest = extended(0, {reinterpret_cast<const char*>(words.data()), code.size()});
  return instructions;
}

const CodeObject::Symbol* symbol_at(std::uint64_t address, const AddressMap& places) {
  const auto after = places.upper_bound(address);
  const CodeObject::Symbol* before = after == places.begin() ? nullptr : std::prev(after)->second;
  return before && address - before->address < before->size ? before : nullptr;
}

/// Texts and a function's own tables have no symbol. Each is taken to end where the next thing starts.
/// Returns the hashes of their bytes, by their addresses.
std::map<std::uint64_t, std::uint64_t> unnamed_constants(const std::map<std::uint64_t, Instructions>& code,
                                                         const AddressMap& places, CodeObject& file) {
  std::map<std::uint64_t, std::uint64_t> digests;
  const elf::Section* home = file.layout().section(".rodata");
  if (!home) return digests;
  const std::string_view bytes = file.content(*home);
  for (const auto& [start, instructions] : code) {
    for (const std::uint64_t address : instructions.reached) {
      if (address - home->address < bytes.size() && !symbol_at(address, places)) digests[address] = 0;
    }
  }
  for (auto& [address, digest] : digests) {
    std::string_view value = bytes.substr(address - home->address);
    if (const auto next = digests.upper_bound(address); next != digests.end())
      value = value.substr(0, next->first - address);
    if (const auto next = places.upper_bound(address); next != places.end())
      value = value.substr(0, next->first - address);
    digest = extended(0, value.substr(0, value.find_last_not_of('\0') + 1));
  }
  return digests;
}

/// Each digest has the identity of what the function reaches, in place of the distance to it.
CodeObject::Functions read_functions(const AddressMap& places, CodeObject& file) {
  std::map<std::uint64_t, Instructions> code;
  for (const auto& [address, symbol] : places) {
    if (symbol->type == STT_FUNC) code[address] = read_instructions(*symbol, places, file);
  }
  auto constants = unnamed_constants(code, places, file);
  CodeObject::Functions functions;
  for (const auto& [start, instructions] : code) {
    CodeObject::Function& function = functions[start] = {.digest = instructions.digest};
    for (const std::uint64_t address : instructions.reached) {
      const CodeObject::Symbol* symbol = symbol_at(address, places);
      const std::uint64_t identity =
          symbol ? file.identity_of(*symbol) + (address - symbol->address) : constants[address];
      function.digest = extended(function.digest, encode_number(identity, 8));
      if (symbol && symbol->type == STT_FUNC) function.callees.push_back(symbol->address);
    }
  }
  return functions;
}

/// A kernel's descriptor has modes such as the handling of denormals, and also the distance to its code.
std::uint64_t digest_of_descriptor(const CodeObject::Symbol& descriptor, CodeObject& file) {
  constexpr size_t distance_offset = 16;
  const std::string_view bytes = file.content(descriptor, 64);
  return extended(extended(0, bytes.substr(0, distance_offset)), bytes.substr(distance_offset + 8));
}

}  // namespace

std::vector<Kernel> kernels_of_amd_code(CodeObject& file) {
  AddressMap places;
  std::map<std::string_view, const CodeObject::Symbol*> by_name;
  for (const CodeObject::Symbol& symbol : file.symbols()) {
    if (symbol.section == SHN_UNDEF || (symbol.type != STT_FUNC && symbol.type != STT_OBJECT)) continue;
    places.emplace(symbol.address, &symbol);
    by_name.emplace(symbol.name, &symbol);
  }
  const CodeObject::Functions functions = read_functions(places, file);
  return mapped(described_kernels(file), [&](const Value& kernel) {
    // The metadata names the kernel's descriptor, whose symbol is the kernel's with ".kd".
    std::string name = kernel[".symbol"].text();
    if (name.ends_with(".kd")) name.resize(name.size() - 3);
    const auto found = by_name.find(name);
    if (found == by_name.end()) fail("it describes a kernel that has no code");
    const auto descriptor = by_name.find(name + ".kd");
    const std::uint64_t settings =
        (descriptor == by_name.end() ? 0 : digest_of_descriptor(*descriptor->second, file)) +
        static_cast<std::uint64_t>(kernel[".max_flat_workgroup_size"].integer());
    const auto figure = [&](std::string_view key) {
      return static_cast<std::uint32_t>(kernel[key].integer());
    };
    return Kernel{.symbol = stable_symbol(name),
                  .code = {.bytes = extent_of(*found->second, places, file),
                           .registers = figure(".vgpr_count"),
                           .stack = figure(".private_segment_fixed_size"),
                           .shared = figure(".group_segment_fixed_size"),
                           .spilled_registers = figure(".vgpr_spill_count"),
                           .digest = settings + file.digest_with_callees(functions, found->second->address)}};
  });
}

}  // namespace wheelsmith::gpu
