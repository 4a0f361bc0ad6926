// NVIDIA does not publish its encodings. These are what `cuobjdump -sass` shows from sm_70 on, where an
// instruction is two 64-bit words. An offset is replaced only if a constant really is there, so an encoding
// that is not known can only make a kernel count as changed.

#include "gpu/constant_banks.hpp"

#include <array>

#include "base/lists.hpp"

namespace wheelsmith::gpu {
namespace {

constexpr std::uint64_t variables_bank = 3;
constexpr std::uint64_t addresses_bank = 4;
constexpr std::uint64_t opcode_ldc = 0xB82;
constexpr std::uint64_t opcode_ldcu = 0x7AC;
constexpr std::uint64_t zero_register = 0xFF;
/// MOV, IMAD.MOV and two forms of HFMA2 can each put a number into a register.
constexpr std::array<std::uint64_t, 4> opcodes_of_moves = {0x802, 0x424, 0x435, 0x431};

constexpr std::uint64_t bit_field(std::uint64_t word, unsigned first, unsigned count) {
  return word >> first & ((std::uint64_t{1} << count) - 1);
}

bool has_wide_instructions(const elf::Layout& cubin) {
  return ((cubin.abi_version >= 8 ? cubin.flags >> 8U : cubin.flags) & 0xFFU) >= 70;
}

}  // namespace

ConstantBanks::ConstantBanks(CodeObject& cubin) {
  if (!has_wide_instructions(cubin.layout())) return;
  for (const CodeObject::Symbol& symbol : cubin.symbols()) {
    if (symbol.type == STT_OBJECT && cubin.section(symbol.section).name == ".nv.constant3")
      constants_[{variables_bank, symbol.address}] = {.size = symbol.size,
                                                      .identity = cubin.identity_of(symbol)};
  }
  for (const char* name : {".rel.nv.constant4", ".rela.nv.constant4"}) {
    const elf::Section* table = cubin.layout().section(name);
    if (!table) continue;
    for (const CodeObject::Relocation& it : cubin.relocations(*table))
      constants_[{addresses_bank, it.offset}] = {.size = 8,
                                                 .identity = cubin.identity_of(*it.symbol) + it.addend};
  }
}

std::optional<std::uint64_t> ConstantBanks::identity_at(std::uint64_t bank, std::uint64_t offset) const {
  const auto after = constants_.upper_bound({bank, offset});
  if (after == constants_.begin()) return std::nullopt;
  const auto& [place, constant] = *std::prev(after);
  if (place.first != bank || offset - place.second >= constant.size) return std::nullopt;
  return constant.identity + (offset - place.second);
}

std::uint64_t ConstantBanks::take_moved_offset(std::span<std::uint64_t> before, std::uint64_t load) const {
  constexpr size_t farthest = 64;
  for (size_t back = 2; back <= std::min(before.size(), farthest); back += 2) {
    std::uint64_t& word = before[before.size() - back];
    if (bit_field(word, 16, 8) != bit_field(load, 24, 8) ||
        !contains(opcodes_of_moves, bit_field(word, 0, 12)))
      continue;
    const auto identity = identity_at(addresses_bank, word >> 32U);
    if (!identity) return 0;
    // No constant is at this offset, so a second load through the register adds nothing.
    word |= ~std::uint64_t{0} << 32U;
    return *identity;
  }
  return 0;
}

std::uint64_t ConstantBanks::digest_of(std::string_view instructions) const {
  if (constants_.empty()) return extended(0, instructions);
  std::vector<std::uint64_t> words((instructions.size() / 8) + 1);
  instructions.copy(reinterpret_cast<char*>(words.data()), instructions.size());
  std::uint64_t digest = 0;
  for (size_t i = 0; i < words.size(); i += 2) {
    const std::uint64_t word = words[i];
    const std::uint64_t bank = bit_field(word, 54, 5);
    const std::uint64_t operands = bit_field(word, 9, 3);
    // These two forms of operands have a constant.
    if ((bank != variables_bank && bank != addresses_bank) || (operands != 3 && operands != 5)) continue;
    const std::uint64_t opcode = bit_field(word, 0, 12);
    const unsigned first_bit = opcode == opcode_ldcu ? 37 : 38;
    const std::uint64_t offset = bit_field(word, first_bit, 54 - first_bit);
    if (opcode == opcode_ldc && bank == addresses_bank && bit_field(word, 24, 8) != zero_register) {
      digest = extended(digest + take_moved_offset(std::span(words).first(i), word), "");
    } else if (const auto identity = identity_at(bank, offset)) {
      words[i] -= offset << first_bit;
      digest = extended(digest + *identity, "");
    }
  }
  return extended(digest, {reinterpret_cast<const char*>(words.data()), instructions.size()});
}

}  // namespace wheelsmith::gpu
