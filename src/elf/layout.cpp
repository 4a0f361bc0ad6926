#include "elf/layout.hpp"

#include "base/error.hpp"
#include "base/lists.hpp"

namespace wheelsmith::elf {
namespace {

constexpr std::uint64_t largest_table = 64 * mebibyte;

std::string read_table(const ByteSource& file, std::uint64_t offset, std::uint64_t size,
                       std::string_view what) {
  if (!file.holds(offset, size)) fail("the {} reaches past the end of the file", what);
  if (size > largest_table) fail("the {} has an absurd size, {} bytes", what, size);
  return file.bytes(offset, size);
}

Identity read_identity(std::string_view ident) {
  const char width = ident[EI_CLASS];
  const char order = ident[EI_DATA];
  if ((width != ELFCLASS32 && width != ELFCLASS64) || (order != ELFDATA2LSB && order != ELFDATA2MSB)) {
    fail("the ELF header names no known width or byte order");
  }
  return {.bits = width == ELFCLASS64 ? 64U : 32U,
          .order = order == ELFDATA2MSB ? std::endian::big : std::endian::little};
}

Segment read_segment(ByteReader& in, size_t word) {
  Segment segment = {.type = in.u32()};
  if (word == 8) segment.flags = in.u32();
  segment.offset = in.number(word);
  segment.address = in.number(word);
  segment.physical_address = in.number(word);
  segment.file_size = in.number(word);
  segment.memory_size = in.number(word);
  if (word == 4) segment.flags = in.u32();
  segment.alignment = in.number(word);
  return segment;
}

std::vector<Section> read_sections(const ByteSource& file, Identity identity, std::uint64_t offset,
                                   std::uint64_t count, std::uint32_t names_index) {
  const size_t word = identity.word_size();
  const size_t header_size = word == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
  std::vector<Section> sections;
  std::vector<std::uint32_t> name_offsets;
  for (std::uint64_t index = 0; index == 0 || index < count; ++index) {
    Section section = {.header_offset = offset + (index * header_size)};
    const std::string header = read_table(file, section.header_offset, header_size, "section header table");
    ByteReader in(header, identity.order);
    name_offsets.push_back(in.u32());
    section.type = in.u32();
    section.flags = in.number(word);
    section.address = in.number(word);
    section.offset = in.number(word);
    section.size = in.number(word);
    section.link = in.u32();
    // Numbers too large for the ELF header are kept in section 0.
    if (count == 0) count = std::min(section.size, largest_table / header_size);
    if (index == 0 && names_index == SHN_XINDEX) names_index = section.link;
    sections.push_back(section);
  }
  if (names_index == SHN_UNDEF) return sections;
  if (names_index >= sections.size())
    fail("the section names are in section {}, which is absent", names_index);
  const std::string names =
      read_table(file, sections[names_index].offset, sections[names_index].size, "section name table");
  constexpr size_t longest_name = 256;
  for (size_t i = 0; i < sections.size(); ++i) {
    sections[i].name =
        string_at(std::string_view(names).substr(0, name_offsets[i] + longest_name), name_offsets[i]);
  }
  return sections;
}

std::vector<DynamicEntry> read_dynamic(const ByteSource& file, Identity identity, const Segment& segment) {
  const std::string table = read_table(file, segment.offset, segment.file_size, "dynamic table");
  const size_t word = identity.word_size();
  std::vector<DynamicEntry> entries;
  for (ByteReader in(table, identity.order); in.remaining() >= 2 * word;) {
    const DynamicEntry entry = {.tag = in.number(word), .value = in.number(word)};
    if (entry.tag == DT_NULL) break;
    entries.push_back(entry);
  }
  return entries;
}

}  // namespace

bool is_elf(const ByteSource& file) { return file.starts_with(ELFMAG); }

std::string_view string_at(std::string_view table, std::uint64_t offset) {
  if (offset >= table.size()) fail("a name at offset {} lies outside its string table", offset);
  table.remove_prefix(offset);
  return table.substr(0, table.find('\0'));
}

Layout Layout::read(const ByteSource& file) {
  const std::string ident = read_table(file, 0, EI_NIDENT, "ELF header");
  Layout layout = {.identity = read_identity(ident),
                   .abi_version = static_cast<std::uint8_t>(ident[EI_ABIVERSION])};
  const size_t word = layout.identity.word_size();
  const std::string header =
      read_table(file, 0, word == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr), "ELF header");
  ByteReader in(header, layout.identity.order);
  in.skip(EI_NIDENT);
  layout.type = in.u16();
  layout.identity.machine = in.u16();
  in.skip(4 + word);  // Version and entry point.
  layout.segment_table_offset = in.number(word);
  const std::uint64_t section_table_offset = in.number(word);
  layout.flags = in.u32();
  in.skip(2);
  const size_t entry_size = in.u16();
  const size_t segment_count = in.u16();
  in.skip(2);
  const std::uint16_t section_count = in.u16();
  const std::uint16_t names_index = in.u16();

  if (segment_count > 0) {
    if (entry_size != layout.segment_header_size()) fail("its program headers are {} bytes each", entry_size);
    const std::string table =
        read_table(file, layout.segment_table_offset, segment_count * entry_size, "program header table");
    for (ByteReader rows(table, layout.identity.order); rows.remaining() > 0;) {
      layout.segments.push_back(read_segment(rows, word));
    }
  }
  if (section_table_offset != 0) {
    layout.sections = read_sections(file, layout.identity, section_table_offset, section_count, names_index);
    layout.section_names_index = names_index;
  }
  if (const Segment* dynamic = layout.segment(PT_DYNAMIC); dynamic && dynamic->file_size > 0) {
    layout.dynamic = read_dynamic(file, layout.identity, *dynamic);
  }
  return layout;
}

const Segment* Layout::segment(std::uint32_t segment_type) const {
  return find_by(segments, &Segment::type, segment_type);
}

const Section* Layout::section(std::string_view name) const {
  return find_by(sections, &Section::name, name);
}

std::optional<std::uint64_t> Layout::dynamic_value(std::uint64_t tag) const {
  const DynamicEntry* entry = find_by(dynamic, &DynamicEntry::tag, tag);
  return entry ? std::optional(entry->value) : std::nullopt;
}

std::uint64_t Layout::offset_of(std::uint64_t address) const {
  for (const Segment& load : segments) {
    if (load.type == PT_LOAD && address >= load.address && address - load.address < load.file_size) {
      return load.offset + (address - load.address);
    }
  }
  fail("the dynamic table points to address {:#x}, which no segment maps", address);
}

}  // namespace wheelsmith::elf
