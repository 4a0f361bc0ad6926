#include "elf/editor.hpp"

// Editing an ELF file without breaking it.
//
// Code refers to code and data by distance, so nothing may move. No string may be overwritten either: the
// linker lets "lib" share the bytes of "/opt/lib". So the old tables stay where they are, unused, and new
// ones go into a segment of their own at the end of the file and above the highest address:
//
//     [ the original, with a few header fields changed ][ program headers? | .dynamic | .dynstr ]
//
// The new .dynstr starts with the old one, so every offset into it still holds. The new segment needs a
// program header, and that table cannot grow in place. A PT_NOTE gives up its slot where there is one, since
// the loader needs none and the result survives `strip`. Otherwise the table moves into the new segment.

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "elf/strip.hpp"

namespace wheelsmith::elf {
namespace {

constexpr std::uint64_t largest_page = 65536;
constexpr std::uint64_t largest_gap = 512 * mebibyte;

/// The loader compares versions by this hash before it compares their names.
std::uint32_t sysv_hash(std::string_view name) {
  std::uint32_t hash = 0;
  for (const char c : name) {
    hash = (hash << 4U) + static_cast<unsigned char>(c);
    hash = (hash ^ (hash >> 24U & 0xF0U)) & 0x0FFF'FFFFU;
  }
  return hash;
}

class StringTable {
 public:
  explicit StringTable(std::string old) : bytes_(std::move(old)) {}

  std::uint64_t add(const std::string& text) {
    const auto [entry, is_new] = added_.emplace(text, bytes_.size());
    if (is_new) bytes_.append(text).push_back('\0');
    return entry->second;
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  std::map<std::string, std::uint64_t> added_;
};

class Editor {
 public:
  Editor(const ByteSource& original, const Summary& file, const Edits& edits, Patchwork& result)
      : original_(&original),
        file_(&file),
        edits_(&edits),
        result_(&result),
        strings_(*file.strings),
        segments_(file.segments) {}

  void apply() {
    edit_symbols();
    if (edits_->clear_executable_stack) clear_executable_stack();
    if (edits_->changes_names() || segments_.size() > file_->segments.size()) {
      append_tables();
    } else {
      write(file_->segment_table_offset, encode_segments());
    }
  }

 private:
  void append_tables() {
    edit_dynamic_entries();
    rename_version_needs();
    lower_version_needs();
    rename_imports();
    const bool table_moves = !make_room_for_a_header();
    const std::uint64_t table_size = table_moves ? (segments_.size() + 1) * file_->segment_header_size() : 0;
    const std::uint64_t dynamic_size = (dynamic_.size() + 1) * 2 * word();
    const Segment added = add_segment(table_size + dynamic_size + strings_.bytes().size(), table_moves);
    const Segment dynamic = part_of(added, table_size, dynamic_size);
    const Segment strings = part_of(added, table_size + dynamic_size, strings_.bytes().size());

    move_segment(PT_DYNAMIC, dynamic);
    if (table_moves) move_header_table(part_of(added, 0, table_size));
    move_sections(dynamic, strings);
    write(table_moves ? added.offset : file_->segment_table_offset, encode_segments());
    write(dynamic.offset, encode_dynamic(strings));
    write(strings.offset, strings_.bytes());
  }
  size_t word() const { return file_->identity.word_size(); }
  std::string encode(std::uint64_t value, size_t width) const {
    return encode_number(value, width, file_->identity.order);
  }
  void write(std::uint64_t offset, std::string bytes) { result_->write(offset, std::move(bytes)); }

  static Segment part_of(const Segment& whole, std::uint64_t start, std::uint64_t size) {
    return {.offset = whole.offset + start, .address = whole.address + start, .file_size = size};
  }

  void edit_symbols() {
    if (!edits_->changes_symbols()) return;
    const std::uint64_t start = file_->offset_of(file_->dynamic_value(DT_SYMTAB).value_or(0));
    const size_t row_size = file_->symbol_size();
    std::string table = original_->bytes(start, file_->symbols.size() * row_size);
    // st_info, st_other and st_shndx follow one another in both widths.
    const size_t info = word() == 8 ? offsetof(Elf64_Sym, st_info) : offsetof(Elf32_Sym, st_info);
    const auto bind = [&](size_t position, unsigned binding) {
      char& field = table.at((position * row_size) + info);
      field = static_cast<char>(ELF64_ST_INFO(binding, ELF64_ST_TYPE(field)));
    };
    // From 2.24 on, glibc binds a hidden symbol within its file and offers it to no other.
    for (const size_t position : edits_->hidden) {
      char& other = table.at((position * row_size) + info + 1);
      other = static_cast<char>(other - ELF64_ST_VISIBILITY(other) + STV_HIDDEN);
    }
    for (const size_t position : edits_->weakened) bind(position, STB_WEAK);
    // The hash tables can stay, because the loader passes over a symbol that has no section and no address.
    for (const size_t position : edits_->imported) {
      bind(position, STB_GLOBAL);
      const size_t row = position * row_size;
      table.replace(row + 4, info - 4, info - 4, '\0');
      table.replace(row + info + 1, row_size - info - 1, row_size - info - 1, '\0');
      if (const auto versions = file_->dynamic_value(DT_VERSYM))
        write(file_->offset_of(*versions) + (2 * position), encode(VER_NDX_GLOBAL, 2));
    }
    write(start, std::move(table));
  }

  void clear_executable_stack() {
    if (!file_->segment(PT_GNU_STACK)) segments_.push_back({.type = PT_GNU_STACK, .alignment = 16});
    find_by(segments_, &Segment::type, std::uint32_t{PT_GNU_STACK})->flags = PF_R | PF_W;
  }

  void edit_dynamic_entries() {
    for (DynamicEntry entry : file_->dynamic) {
      if (entry.tag == DT_SONAME && edits_->soname) continue;
      if ((entry.tag == DT_RPATH || entry.tag == DT_RUNPATH) && edits_->rpath) continue;
      if (entry.tag == DT_NEEDED) {
        const std::string name(string_at(*file_->strings, entry.value));
        if (contains(edits_->dropped, name)) continue;
        if (edits_->renamed.contains(name)) entry.value = strings_.add(edits_->renamed.at(name));
      }
      dynamic_.push_back(entry);
    }
    for (const std::string& name : edits_->added)
      dynamic_.push_back({.tag = DT_NEEDED, .value = strings_.add(name)});
    if (edits_->soname) dynamic_.push_back({.tag = DT_SONAME, .value = strings_.add(*edits_->soname)});
    if (edits_->rpath && !edits_->rpath->empty()) {
      dynamic_.push_back({.tag = DT_RPATH, .value = strings_.add(join(*edits_->rpath, ":"))});
    }
  }

  /// The loader aborts if a version is needed from a file that DT_NEEDED does not name.
  void rename_version_needs() {
    for (const VersionNeed& need : file_->version_needs) {
      if (contains(edits_->dropped, need.library)) {
        fail("its dependency on {} cannot be dropped, as it needs version {} from it", need.library,
             need.version);
      }
      if (edits_->renamed.contains(need.library)) {
        write(need.library_field_offset, encode(strings_.add(edits_->renamed.at(need.library)), 4));
      }
    }
  }

  void lower_version_needs() {
    std::set<std::uint16_t> lowered;
    for (const VersionNeed& need : file_->version_needs) {
      const auto change = edits_->lowered_versions.find(need.version);
      if (change == edits_->lowered_versions.end()) continue;
      write(need.entry_offset + offsetof(Elf64_Vernaux, vna_hash), encode(sysv_hash(change->second), 4));
      write(need.entry_offset + offsetof(Elf64_Vernaux, vna_name), encode(strings_.add(change->second), 4));
      lowered.insert(need.index);
    }
    if (lowered.empty()) return;
    const std::uint64_t start = file_->offset_of(file_->dynamic_value(DT_VERSYM).value_or(0));
    std::string table = original_->bytes(start, file_->symbols.size() * 2);
    for (size_t i = 0; i < file_->symbols.size(); ++i) {
      if (lowered.contains(file_->symbols[i].version_index))
        table.replace(2 * i, 2, encode(VER_NDX_GLOBAL, 2));
    }
    write(start, std::move(table));
  }

  /// The hash tables can stay, because the loader never looks up an undefined symbol in them.
  void rename_imports() {
    if (edits_->renamed_imports.empty()) return;
    const std::uint64_t start = file_->offset_of(file_->dynamic_value(DT_SYMTAB).value_or(0));
    for (size_t i = 0; i < file_->symbols.size(); ++i) {
      const auto change = edits_->renamed_imports.find(std::string(file_->symbols[i].name));
      if (change != edits_->renamed_imports.end() && !file_->symbols[i].defined)
        write(start + (i * file_->symbol_size()), encode(strings_.add(change->second), 4));
    }
  }

  /// Whether a segment holds just the tables that are being replaced, as one from an earlier edit does.
  bool holds_only_old_tables(const Segment& load) const {
    const Segment& dynamic = *file_->segment(PT_DYNAMIC);
    return load.type == PT_LOAD && load.address == dynamic.address && load.memory_size == load.file_size &&
           file_->dynamic_value(DT_STRTAB) == dynamic.address + dynamic.file_size &&
           load.file_size == dynamic.file_size + file_->strings->size();
  }

  /// Removes the program header that will be missed least. False if none can go.
  bool free_a_header() {
    const Segment* property = file_->segment(pt_gnu_property);
    const auto remove_first = [&](const auto& is_spare) {
      const auto found = std::ranges::find_if(segments_, is_spare);
      if (found == segments_.end()) return false;
      segments_.erase(found);
      return true;
    };
    return remove_first([&](const Segment& it) { return it.type == PT_NULL || holds_only_old_tables(it); }) ||
           remove_first([&](const Segment& it) {
             return it.type == PT_NOTE && property && it.offset == property->offset;
           }) ||
           remove_first([](const Segment& it) { return it.type == PT_NOTE; });
  }

  bool make_room_for_a_header() {
    while (segments_.size() >= file_->segments.size()) {
      if (!free_a_header()) return false;
    }
    return true;
  }

  Segment add_segment(std::uint64_t size, bool holds_header_table) {
    // The file's own alignment tells the target's page size; the host's says nothing about it.
    Segment added = {
        .type = PT_LOAD, .flags = PF_R | PF_W, .file_size = size, .memory_size = size, .alignment = 4096};
    std::uint64_t top = 0;
    std::uint64_t mapped_size = 0;
    for (const Segment& load : segments_) {
      if (load.type != PT_LOAD) continue;
      added.alignment = std::max(added.alignment, load.alignment);
      top = std::max(top, load.address + load.memory_size);
      mapped_size = std::max(mapped_size, load.offset + load.file_size);
    }
    if (!std::has_single_bit(added.alignment) || std::max(top, added.alignment) >> 56U != 0)
      fail("its segments are malformed");
    top = round_up(top, added.alignment);
    added.offset = round_up(file_->file_size, 16);
    if (holds_header_table) {
      // glibc takes the headers from the first segment whose last page covers them. There they would be
      // zeroed as .bss, and no exception could pass through the library.
      added.offset = std::max(added.offset, round_up(mapped_size, std::min(added.alignment, largest_page)));
    }
    added.address = top + (added.offset % added.alignment);
    if (holds_header_table && !file_->interpreter.empty()) {
      // Kernels before 5.18 take a program's headers to be at the first segment's base plus their offset.
      const Segment& first = *file_->segment(PT_LOAD);
      const std::uint64_t base = first.address - first.offset;
      added.offset = std::max(added.offset, top - base);
      added.address = base + added.offset;
    }
    if (added.offset - file_->file_size > largest_gap)
      fail("its segments claim far more than the file holds");
    added.physical_address = added.address;
    // Loadable segments must be listed by rising address.
    const auto is_load = [](const Segment& it) { return it.type == PT_LOAD; };
    const auto last_load = std::ranges::find_last_if(segments_, is_load).begin();
    segments_.insert(last_load + 1, added);
    return added;
  }

  void move_segment(std::uint32_t type, const Segment& to) {
    Segment* segment = find_by(segments_, &Segment::type, type);
    if (!segment) return;
    segment->offset = to.offset;
    segment->address = segment->physical_address = to.address;
    segment->file_size = segment->memory_size = to.file_size;
  }

  void move_header_table(const Segment& to) {
    const bool wide = word() == 8;
    move_segment(PT_PHDR, to);
    write(wide ? offsetof(Elf64_Ehdr, e_phoff) : offsetof(Elf32_Ehdr, e_phoff), encode(to.offset, word()));
    write(wide ? offsetof(Elf64_Ehdr, e_phnum) : offsetof(Elf32_Ehdr, e_phnum), encode(segments_.size(), 2));
  }

  /// The loader ignores sections, but `readelf`, `strip` and linkers go by them.
  void move_sections(const Segment& dynamic, const Segment& strings) {
    const auto move = [&](const Section& section, const Segment& to) {
      write(section.header_offset + 8 + word(),
            encode(to.address, word()) + encode(to.offset, word()) + encode(to.file_size, word()));
    };
    const Section* section = find_by(file_->sections, &Section::type, std::uint32_t{SHT_DYNAMIC});
    if (!section) return;
    move(*section, dynamic);
    if (section->link < file_->sections.size()) move(file_->sections[section->link], strings);
  }

  std::string encode_segments() const {
    std::string table;
    for (const Segment& segment : segments_) {
      table += encode(segment.type, 4);
      if (word() == 8) table += encode(segment.flags, 4);
      for (const std::uint64_t field : {segment.offset, segment.address, segment.physical_address,
                                        segment.file_size, segment.memory_size}) {
        table += encode(field, word());
      }
      if (word() == 4) table += encode(segment.flags, 4);
      table += encode(segment.alignment, word());
    }
    return table;
  }

  std::string encode_dynamic(const Segment& strings) const {
    std::string table;
    for (auto [tag, value] : dynamic_) {
      if (tag == DT_STRTAB) value = strings.address;
      if (tag == DT_STRSZ) value = strings.file_size;
      table += encode(tag, word()) + encode(value, word());
    }
    return table + encode(DT_NULL, word()) + encode(0, word());
  }

  const ByteSource* original_;
  const Summary* file_;
  const Edits* edits_;
  Patchwork* result_;
  StringTable strings_;
  std::vector<Segment> segments_;
  std::vector<DynamicEntry> dynamic_;
};

}  // namespace

EditedFile::EditedFile(const ByteSource& original, const Summary& summary, const Edits& edits) {
  if (edits.strip) stripped_ = stripped(original, summary);
  const ByteSource& base = stripped_ ? *stripped_ : original;
  copy(0, Slice(base, 0, base.size()));
  if (!edits.changes_names() && !edits.clear_executable_stack && !edits.changes_symbols()) return;
  if (!summary.strings) fail("it has no dynamic table to edit");
  Editor(base, stripped_ ? Summary::read(base) : summary, edits, *this).apply();
}

}  // namespace wheelsmith::elf
