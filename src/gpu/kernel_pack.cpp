// A pack starts with "KPAK", a version and the offset of its table, which is MessagePack and runs to the end.

#include "gpu/kernel_pack.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/msgpack.hpp"
#include "base/text.hpp"
#include "gpu/unpacking.hpp"
#include "gpu/zstd.hpp"

namespace wheelsmith::gpu {
namespace {

constexpr std::string_view target_placeholder = "@GFXARCH@";
constexpr std::uint64_t header_size = 16;
constexpr std::uint64_t largest_contents_table = 32 * mebibyte;
constexpr std::uint64_t largest_reference = 65536;

Value table_of_pack(const ByteSource& file) {
  if (!file.starts_with(kernel_pack_magic) || file.size() < header_size) fail("it is no kernel pack");
  const std::string header = file.bytes(0, header_size);
  ByteReader in(header);
  in.skip(kernel_pack_magic.size());
  if (const std::uint32_t version = in.u32(); version != 1) fail("it has the unknown version {}", version);
  const std::uint64_t start = in.u64();
  if (start >= file.size()) fail("it is cut short");
  Value table = parse_msgpack(file.bytes(start, std::min(file.size() - start, largest_contents_table)));
  if (table.kind() != Value::Kind::Table || table["toc"].kind() != Value::Kind::Table)
    fail("it has no table of contents");
  return table;
}

Target target_in_pack(std::string_view text) {
  const auto [name, features] = split_once(text, ":");
  return {.name = std::string(name), .features = std::string(features)};
}

}  // namespace

void unpack_kernel_pack(const ByteSource& source, const CodeVisitor& visit) {
  const Value table = table_of_pack(source);
  const auto number = [](const Value& value) { return static_cast<std::uint64_t>(value.integer()); };
  std::map<std::uint64_t, const Field*> by_ordinal;
  for (const Field& unit : table["toc"].fields()) {
    for (const Field& entry : unit.value.fields()) by_ordinal[number(entry.value["ordinal"])] = &entry;
  }
  const std::string scheme = table["compression_scheme"].text("none");
  const bool is_compressed = scheme == "zstd-per-kernel";
  if (!is_compressed && scheme != "none") fail("it has the unknown compression '{}'", scheme);

  // Compressed code is a count, and then each frame after its size. Plain code is listed in the table.
  std::uint64_t offset = number(table["zstd_offset"]);
  const auto next_number = [&] {
    return ByteReader(source.bytes(std::exchange(offset, offset + 4), 4)).u32();
  };
  const Value::List& blobs = table["blobs"].items();
  const std::uint64_t count = is_compressed ? next_number() : blobs.size();
  if (!by_ordinal.empty() && by_ordinal.rbegin()->first >= count) fail("it lists code that it does not hold");
  for (std::uint64_t ordinal = 0; ordinal < count; ++ordinal) {
    const std::uint64_t size = is_compressed ? next_number() : number(blobs[ordinal]["size"]);
    const std::uint64_t start = is_compressed ? offset : number(blobs[ordinal]["offset"]);
    if (start < offset || !source.holds(start, size)) fail("its code is cut short, or overlaps");
    offset = start + size;
    const auto entry = by_ordinal.find(ordinal);
    if (entry == by_ordinal.end()) continue;
    visit(target_in_pack(entry->second->key), [&] {
      require_plausible_size(size, size);
      std::string stored = source.bytes(start, size);
      return is_compressed ? unpack_zstd_frame(stored, number(entry->second->value["original_size"]))
                           : std::move(stored);
    });
  }
}

KernelPack KernelPack::read(const ByteSource& file) {
  const Value table = table_of_pack(file);
  // The runtime looks into a pack only for the targets that it lists.
  const Strings listed = table["gfx_arches"].texts();
  KernelPack pack;
  for (const auto& [unit, entries] : table["toc"].fields()) {
    for (const Field& entry : entries.fields()) {
      if (contains(listed, entry.key)) pack.targets_by_unit[unit].push_back(entry.key);
    }
  }
  return pack;
}

std::optional<KernelPackReference> KernelPackReference::read(const ByteSource& file,
                                                             const elf::Layout& layout) {
  const elf::Section* section = layout.section(kernel_pack_section);
  if (!section) return std::nullopt;
  const Value table = parse_msgpack(file.bytes(section->offset, std::min(section->size, largest_reference)));
  if (table.kind() != Value::Kind::Table || table["kernel_name"].is_null())
    fail("its section {} names no kernels", kernel_pack_section);
  return KernelPackReference{.library = table["kernel_name"].text(),
                             .search_paths = table["kpack_search_paths"].texts()};
}

Strings KernelPackReference::globs() const {
  return mapped(search_paths,
                [](const std::string& path) { return replace_all(path, target_placeholder, "*"); });
}

void KernelPackReference::add_code(const KernelPack& pack, const std::filesystem::path& path,
                                   PackedCode& code) const {
  for (const auto& [unit, targets] : pack.targets_by_unit) {
    if (split_once(unit, "#").first != library) continue;
    for (const std::string& target : targets) {
      const auto leads_to_it = [&](const std::string& search_path) {
        const auto with = [&](std::string_view word) {
          return std::filesystem::path(replace_all(search_path, target_placeholder, word)).lexically_normal();
        };
        return with(target) == path || with(split_once(target, ":").first) == path;
      };
      if (std::ranges::any_of(search_paths, leads_to_it))
        add_unique(code[unit].images, {.target = target_in_pack(target)});
    }
  }
}

}  // namespace wheelsmith::gpu
