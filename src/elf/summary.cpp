#include "elf/summary.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "elf/relocations.hpp"

namespace wheelsmith::elf {
namespace {

constexpr std::uint64_t largest_string_table = 256 * mebibyte;
constexpr std::uint64_t most_symbols = 8'000'000;
constexpr size_t most_versions = 0x7FFF;
constexpr std::uint32_t x86_isa_needed = 0xC0008002;

/// Reads the tables that the dynamic entries point to.
class TableReader {
 public:
  TableReader(const ByteSource& file, Summary& summary) : file_(&file), summary_(&summary) {}

  void read_names() {
    const auto address = summary_->dynamic_value(DT_STRTAB);
    const std::uint64_t size = summary_->dynamic_value(DT_STRSZ).value_or(0);
    if (!address || size > largest_string_table) fail("the dynamic table has no usable string table");
    summary_->strings = std::make_shared<std::string>(file_->bytes(summary_->offset_of(*address), size));
    for (const auto [tag, value] : summary_->dynamic) {
      if (tag == DT_NEEDED) summary_->needed.emplace_back(name(value));
      if (tag == DT_SONAME) summary_->soname = name(value);
      // The loader ignores a path that is empty as a whole, but not an empty entry among others.
      const auto entries = [&] { return name(value).empty() ? Strings() : split(name(value), ':'); };
      if (tag == DT_RPATH) summary_->rpath = entries();
      if (tag == DT_RUNPATH) summary_->runpath = entries();
    }
  }

  void read_version_needs() {
    for (const std::uint64_t library : chain(table(DT_VERNEED), offsetof(Elf64_Verneed, vn_next))) {
      const std::uint64_t file_field = library + offsetof(Elf64_Verneed, vn_file);
      const std::uint64_t first = library + number(library + offsetof(Elf64_Verneed, vn_aux), 4);
      for (const std::uint64_t need : chain(first, offsetof(Elf64_Vernaux, vna_next))) {
        if (summary_->version_needs.size() == most_versions) fail("the version needs never end");
        summary_->version_needs.push_back(
            {.library = std::string(name(number(file_field, 4))),
             .version = std::string(name(number(need + offsetof(Elf64_Vernaux, vna_name), 4))),
             .index = static_cast<std::uint16_t>(number(need + offsetof(Elf64_Vernaux, vna_other), 2) &
                                                 most_versions),
             .library_field_offset = file_field,
             .entry_offset = need});
      }
    }
  }

  void read_versions_defined() {
    for (const std::uint64_t definition : chain(table(DT_VERDEF), offsetof(Elf64_Verdef, vd_next))) {
      const std::uint64_t first_name = definition + number(definition + offsetof(Elf64_Verdef, vd_aux), 4);
      summary_->versions_defined.emplace_back(name(number(first_name, 4)));
    }
  }

  void read_symbols() {
    const auto start = table(DT_SYMTAB);
    if (!start) return;
    const std::uint64_t count = symbol_count();
    if (count > most_symbols) fail("it claims {} dynamic symbols", count);
    const std::string rows = file_->bytes(*start, count * summary_->symbol_size());
    const auto version_table = table(DT_VERSYM);
    const std::string versions =
        version_table ? file_->bytes(*version_table, count * 2) : std::string(count * 2, '\0');
    ByteReader in(rows, summary_->identity.order);
    ByteReader version_in(versions, summary_->identity.order);
    const bool wide = summary_->identity.bits == 64;
    summary_->symbols.reserve(count);
    while (in.remaining() > 0) {
      const std::uint16_t version = version_in.u16();
      Symbol symbol = {.name = name(in.u32()),
                       .version_index = static_cast<std::uint16_t>(version & most_versions),
                       .is_default_version = version <= most_versions};
      if (!wide) {
        symbol.address = in.u32();
        in.skip(4);
      }
      symbol.binding = ELF64_ST_BIND(in.u8());
      symbol.visibility = ELF64_ST_VISIBILITY(in.u8());
      symbol.defined = in.u16() != SHN_UNDEF;
      if (wide) {
        symbol.address = in.u64();
        in.skip(8);
      }
      summary_->symbols.push_back(symbol);
    }
  }

  void read_relocations() {
    for (Symbol& symbol : summary_->symbols) symbol.is_referenced = false;
    for_each_relocation(*file_, *summary_, [&](const Relocation& relocation) {
      // Without section headers, a hash table can understate the number of symbols.
      if (relocation.symbol >= summary_->symbols.size()) return;
      Symbol& symbol = summary_->symbols[relocation.symbol];
      symbol.is_referenced = true;
      if (relocation.kind != Relocation::Kind::StaticTls) return;
      (symbol.defined || relocation.symbol == 0 ? summary_->needs_static_tls : symbol.needs_static_tls) =
          true;
    });
  }

 private:
  std::string_view name(std::uint64_t offset) {
    const std::string_view found = string_at(*summary_->strings, offset);
    // Names may share their bytes, so a small file could stand for terabytes of them.
    name_bytes_ += found.size();
    if (name_bytes_ > (4 * summary_->strings->size()) + (16 * mebibyte))
      fail("its names overlap beyond all reason");
    return found;
  }

  std::uint64_t number(std::uint64_t offset, size_t width) const {
    return ByteReader(file_->bytes(offset, width), summary_->identity.order).number(width);
  }

  std::optional<std::uint64_t> table(std::uint64_t tag) const {
    return summary_->dynamic_value(tag).transform(
        [&](std::uint64_t address) { return summary_->offset_of(address); });
  }

  /// The offsets of linked records, each of which holds the distance to the next.
  std::vector<std::uint64_t> chain(std::optional<std::uint64_t> first, size_t next_field) const {
    std::vector<std::uint64_t> records;
    for (std::uint64_t at = first.value_or(0), step = first ? 1 : 0; step != 0; at += step) {
      if (records.size() == most_versions) fail("a version table never ends");
      records.push_back(at);
      step = number(at + next_field, 4);
    }
    return records;
  }

  /// No dynamic entry gives the count: it follows from the section, or else from a hash table.
  std::uint64_t symbol_count() const {
    const Section* section = find_by(summary_->sections, &Section::type, std::uint32_t{SHT_DYNSYM});
    if (section && section->address == summary_->dynamic_value(DT_SYMTAB))
      return section->size / summary_->symbol_size();
    if (const auto hash = table(DT_HASH)) {
      const size_t width = summary_->identity.machine == EM_S390 ? summary_->identity.word_size() : 4;
      return number(*hash + width, width);
    }
    const auto gnu_hash = table(DT_GNU_HASH);
    return gnu_hash ? count_from_gnu_hash(*gnu_hash) : 0;
  }

  std::uint64_t count_from_gnu_hash(std::uint64_t start) const {
    const std::uint64_t bucket_count = number(start, 4);
    const std::uint64_t first_hashed = number(start + 4, 4);
    const std::uint64_t buckets = start + 16 + (number(start + 8, 4) * summary_->identity.word_size());
    if (bucket_count > most_symbols) fail("its hash table claims {} buckets", bucket_count);
    const std::string rows = file_->bytes(buckets, bucket_count * 4);
    std::uint64_t last = 0;
    for (ByteReader in(rows, summary_->identity.order); in.remaining() > 0;)
      last = std::max<std::uint64_t>(last, in.u32());
    if (last < first_hashed) return first_hashed;
    // The lowest bit marks the end of a bucket's chain.
    while (last < most_symbols && number(buckets + rows.size() + ((last - first_hashed) * 4), 4) % 2 == 0)
      ++last;
    return last + 1;
  }

  const ByteSource* file_;
  Summary* summary_;
  std::uint64_t name_bytes_ = 0;
};

unsigned x86_level_in(std::string_view properties, size_t word) {
  for (ByteReader in(properties); in.remaining() >= 8;) {
    const std::uint32_t type = in.u32();
    const std::string_view data = in.take(std::min<std::uint64_t>(round_up(in.u32(), word), in.remaining()));
    if (type == x86_isa_needed && data.size() >= 4)
      return static_cast<unsigned>(std::bit_width(ByteReader(data).u32()));
  }
  return 0;
}

unsigned read_x86_level(const ByteSource& file, const Layout& layout) {
  for (const Segment& segment : layout.segments) {
    const bool may_hold =
        segment.type == pt_gnu_property || (segment.type == PT_NOTE && segment.alignment == 8);
    if (!may_hold || segment.file_size < 16 || segment.file_size > 4096) continue;
    if (!file.holds(segment.offset, segment.file_size)) continue;
    const std::string note = file.bytes(segment.offset, segment.file_size);
    ByteReader in(note);
    in.skip(8);
    if (in.u32() == NT_GNU_PROPERTY_TYPE_0)
      return x86_level_in(std::string_view(note).substr(16), layout.identity.word_size());
  }
  return 0;
}

}  // namespace

Summary Summary::read(const ByteSource& file) {
  Summary summary = {{Layout::read(file)}};
  summary.file_size = file.size();
  if (!summary.is_host_binary()) return summary;
  if (const Segment* path = summary.segment(PT_INTERP); path && path->file_size > 0) {
    summary.interpreter =
        string_at(file.bytes(path->offset, std::min<std::uint64_t>(path->file_size, 4096)), 0);
  }
  if (summary.identity.machine == EM_X86_64) summary.x86_level = read_x86_level(file, summary);
  if (!summary.dynamic.empty()) {
    TableReader tables(file, summary);
    tables.read_names();
    tables.read_version_needs();
    tables.read_versions_defined();
    tables.read_symbols();
    tables.read_relocations();
  }
  return summary;
}

bool Summary::is_host_binary() const {
  const Section* code = section(".text");
  return (type == ET_DYN || type == ET_EXEC) && identity.machine != EM_CUDA &&
         identity.machine != EM_AMDGPU && (!code || code->type != SHT_NOBITS);
}

bool Summary::is_program() const {
  // Some libraries can be run too, but they have a SONAME.
  return type == ET_EXEC || (dynamic_value(DT_FLAGS_1).value_or(0) & DF_1_PIE) != 0 ||
         (!interpreter.empty() && soname.empty());
}

bool Summary::has_executable_stack() const {
  const Segment* stack = segment(PT_GNU_STACK);
  return stack ? (stack->flags & PF_X) != 0 : identity.machine == EM_X86_64 || identity.machine == EM_386;
}

bool Summary::has_text_relocations() const {
  return dynamic_value(DT_TEXTREL) || (dynamic_value(DT_FLAGS).value_or(0) & DF_TEXTREL) != 0;
}

const Symbol* Summary::exported(std::string_view name) const {
  return find_by(
      symbols, [&](const Symbol& symbol) { return symbol.is_exported() && symbol.name == name; }, true);
}

bool Summary::imports(std::string_view name) const {
  return std::ranges::any_of(symbols,
                             [&](const Symbol& symbol) { return !symbol.defined && symbol.name == name; });
}

const VersionNeed* Summary::version_needed_by(const Symbol& symbol) const {
  return symbol.version_index > VER_NDX_GLOBAL
             ? find_by(version_needs, &VersionNeed::index, symbol.version_index)
             : nullptr;
}

std::string_view Summary::version_defining(const Symbol& symbol) const {
  // Linkers number the definitions in their order, and the first one names the file.
  const size_t index = symbol.version_index;
  return index > VER_NDX_GLOBAL && index <= versions_defined.size() ? versions_defined[index - 1]
                                                                    : std::string_view();
}

Strings Summary::symbols_needing(const VersionNeed& need) const {
  Strings names;
  for (const Symbol& symbol : symbols) {
    if (symbol.version_index == need.index && !symbol.name.empty()) names.emplace_back(symbol.name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace wheelsmith::elf
