#include "elf/relocations.hpp"

#include "base/error.hpp"

namespace wheelsmith::elf {
namespace {

using Kind = Relocation::Kind;

Kind kind_of(std::uint16_t machine, std::uint32_t type) {
  if (machine == EM_X86_64) {
    switch (type) {
      case R_X86_64_RELATIVE: return Kind::Relative;
      case R_X86_64_64:
      case R_X86_64_GLOB_DAT:
      case R_X86_64_JUMP_SLOT: return Kind::SymbolAddress;
      case R_X86_64_TPOFF64: return Kind::StaticTls;
      default: return Kind::Other;
    }
  }
  if (machine != EM_AARCH64) return Kind::Other;
  // Old copies of <elf.h> spell this one differently.
  constexpr std::uint32_t thread_pointer_offset = 1030;
  switch (type) {
    case R_AARCH64_RELATIVE: return Kind::Relative;
    case R_AARCH64_ABS64:
    case R_AARCH64_GLOB_DAT:
    case R_AARCH64_JUMP_SLOT: return Kind::SymbolAddress;
    case thread_pointer_offset: return Kind::StaticTls;
    default: return Kind::Other;
  }
}

void read_relocation_table(const ByteSource& file, const Layout& layout, std::uint64_t address_tag,
                           std::uint64_t size_tag, bool has_addends,
                           const std::function<void(const Relocation&)>& visit) {
  const auto address = layout.dynamic_value(address_tag);
  const std::uint64_t size = layout.dynamic_value(size_tag).value_or(0);
  if (!address || size == 0) return;
  const std::uint64_t start = layout.offset_of(*address);
  if (!file.holds(start, size)) fail("a relocation table reaches past the end of the file");
  const size_t word = layout.identity.word_size();
  const size_t row_size = word * (has_addends ? 3 : 2);
  const unsigned type_bits = word == 8 ? 32 : 8;
  const std::uint64_t chunk = row_size * 4096;
  for (std::uint64_t done = 0; done < size; done += chunk) {
    const std::string rows = file.bytes(start + done, std::min(chunk, size - done));
    for (ByteReader in(rows, layout.identity.order); in.remaining() >= row_size;) {
      const std::uint64_t place = in.number(word);
      const std::uint64_t info = in.number(word);
      const auto type = static_cast<std::uint32_t>(info & ((std::uint64_t{1} << type_bits) - 1));
      visit({.kind = kind_of(layout.identity.machine, type),
             .place = place,
             .symbol = static_cast<std::uint32_t>(info >> type_bits),
             .addend = has_addends ? in.number(word) : 0});
    }
  }
}

}  // namespace

void for_each_relocation(const ByteSource& file, const Layout& layout,
                         const std::function<void(const Relocation&)>& visit) {
  read_relocation_table(file, layout, DT_RELA, DT_RELASZ, true, visit);
  read_relocation_table(file, layout, DT_REL, DT_RELSZ, false, visit);
  read_relocation_table(file, layout, DT_JMPREL, DT_PLTRELSZ, layout.dynamic_value(DT_PLTREL) == DT_RELA,
                        visit);
}

}  // namespace wheelsmith::elf
