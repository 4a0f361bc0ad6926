#include "elf/strip.hpp"

// What the loader maps stays where it is. Sections that only tools read follow it, if they are kept, and then
// comes a new section table. Every section keeps its number, since dynamic symbols refer to it: one that goes
// leaves an empty header behind, unless nothing that is kept comes after it.

#include <algorithm>
#include <array>
#include <cstddef>

#include "base/lists.hpp"

namespace wheelsmith::elf {
namespace {

bool is_loaded(const Section& section) { return (section.flags & SHF_ALLOC) != 0; }

bool goes(const Section& section) {
  if (is_loaded(section)) return false;
  return contains(std::array{SHT_SYMTAB, SHT_SYMTAB_SHNDX, SHT_REL, SHT_RELA},
                  static_cast<int>(section.type)) ||
         section.name == ".strtab" || section.name == ".gdb_index" || section.name.starts_with(".debug") ||
         section.name.starts_with(".zdebug") || section.name.starts_with(".stab");
}

}  // namespace

bool can_be_stripped(const Layout& layout) {
  return layout.sections.size() < SHN_LORESERVE && std::ranges::any_of(layout.sections, goes);
}

Patchwork stripped(const ByteSource& original, const Layout& layout) {
  const size_t word = layout.identity.word_size();
  const bool wide = word == 8;
  const size_t header_size = wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
  const auto encode = [&](std::uint64_t value, size_t width) {
    return encode_number(value, width, layout.identity.order);
  };

  Patchwork file;
  const auto keep = [&](std::uint64_t offset, std::uint64_t size) {
    file.copy(offset, Slice(original, offset, size));
  };
  keep(0, wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr));
  keep(layout.segment_table_offset, layout.segments.size() * layout.segment_header_size());
  for (const Segment& segment : layout.segments) {
    if (segment.file_size > 0) keep(segment.offset, segment.file_size);
  }
  for (const Section& section : layout.sections) {
    if (is_loaded(section) && section.type != SHT_NOBITS) keep(section.offset, section.size);
  }

  std::string table;
  size_t names_index = SHN_UNDEF;
  for (size_t index = 0; index < layout.sections.size(); ++index) {
    const Section& section = layout.sections[index];
    const bool holds_names = index == layout.section_names_index;
    if (goes(section) && !holds_names) continue;
    std::string header = original.bytes(section.header_offset, header_size);
    if (!is_loaded(section) && section.type != SHT_NOBITS && section.size > 0) {
      const std::uint64_t offset = round_up(file.size(), word);
      file.copy(offset, Slice(original, section.offset, section.size));
      header.replace(8 + (2 * word), word, encode(offset, word));
    }
    // Nothing refers to the last section but the ELF header, so that one may move up.
    const bool moves_up = holds_names && index + 1 == layout.sections.size();
    if (!moves_up) table.resize(index * header_size, '\0');
    if (holds_names) names_index = table.size() / header_size;
    table += header;
  }

  const std::uint64_t table_offset = round_up(file.size(), word);
  file.write(wide ? offsetof(Elf64_Ehdr, e_shoff) : offsetof(Elf32_Ehdr, e_shoff),
             encode(table_offset, word));
  file.write(wide ? offsetof(Elf64_Ehdr, e_shnum) : offsetof(Elf32_Ehdr, e_shnum),
             encode(table.size() / header_size, 2) + encode(names_index, 2));
  file.write(table_offset, std::move(table));
  return file;
}

}  // namespace wheelsmith::elf
