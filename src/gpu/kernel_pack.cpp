// A pack starts with "KPAK", a version and the offset of its table, which is MessagePack and runs to the end.

#include "gpu/kernel_pack.hpp"

#include "base/error.hpp"
#include "base/msgpack.hpp"
#include "base/text.hpp"

namespace wheelsmith::gpu {
namespace {

constexpr std::string_view magic = "KPAK";
constexpr std::string_view target_placeholder = "@GFXARCH@";
constexpr std::uint64_t header_size = 16;
constexpr std::uint64_t largest_contents_table = 32 * mebibyte;
constexpr std::uint64_t largest_reference = 65536;

}  // namespace

KernelPack KernelPack::read(const ByteSource& file) {
  if (!file.starts_with(magic) || file.size() < header_size) fail("it is no kernel pack");
  const std::string header = file.bytes(0, header_size);
  ByteReader in(header);
  in.skip(magic.size());
  if (const std::uint32_t version = in.u32(); version != 1) fail("it has the unknown version {}", version);
  const std::uint64_t start = in.u64();
  if (start >= file.size()) fail("it is cut short");
  const Value table = parse_msgpack(file.bytes(start, std::min(file.size() - start, largest_contents_table)));
  if (table.kind() != Value::Kind::Table || table["toc"].kind() != Value::Kind::Table)
    fail("it has no table of contents");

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
      const auto [name, features] = split_once(target, ":");
      const auto leads_to_it = [&](const std::string& search_path) {
        const auto with = [&](std::string_view word) {
          return std::filesystem::path(replace_all(search_path, target_placeholder, word)).lexically_normal();
        };
        return with(target) == path || with(split_once(target, ":").first) == path;
      };
      if (std::ranges::any_of(search_paths, leads_to_it))
        add_unique(code[unit].images,
                   {.target = {.name = std::string(name), .features = std::string(features)}});
    }
  }
}

}  // namespace wheelsmith::gpu
