#include "gpu/hip_bundle.hpp"

// .hip_fatbin holds one clang offload bundle for each source file, with zeros between them. A bundle starts
// with a table of its entries. A compressed bundle wraps all of that, the table too, so its start must be
// unpacked.

#include "base/error.hpp"
#include "base/text.hpp"
#include "gpu/fat_binary.hpp"
#include "gpu/unpacking.hpp"
#include "gpu/zstd.hpp"
#include "sys/inflate.hpp"

namespace wheelsmith::gpu {
namespace {

constexpr std::uint16_t method_zlib = 0;
constexpr std::uint16_t method_zstd = 1;
constexpr std::uint64_t largest_table = 16384;
constexpr int any_window = 30;

std::string start_of(const ByteSource& source) {
  return source.bytes(0, std::min(largest_table, source.size()));
}

Container container_of(const BundleTable& table) {
  Container container = {.size = table.bundle_size(), .can_be_pruned = true};
  for (const BundleTable::Entry& entry : table.entries) {
    if (const auto target = entry.target())
      container.images.push_back({.target = *target, .offset = entry.offset, .size = entry.size});
  }
  return container;
}

void unpack_plain_bundle(const ByteSource& bundle, const CodeVisitor& visit) {
  std::vector<BundleTable::Entry> entries = BundleTable::read(bundle).entries;
  // Going back in a compressed bundle would start it afresh.
  std::ranges::sort(entries, {}, &BundleTable::Entry::offset);
  std::uint64_t end = 0;
  for (const BundleTable::Entry& entry : entries) {
    const auto target = entry.target();
    // SPIR-V is compiled when it is loaded, as PTX is.
    if (!target || target->name.contains("spirv")) continue;
    if (entry.offset < end) fail("the entries of a bundle overlap");
    end = entry.offset + entry.size;
    visit(*target, [&] {
      require_plausible_size(entry.size, entry.size);
      return bundle.bytes(entry.offset, entry.size);
    });
  }
}

}  // namespace

std::optional<Target> BundleTable::Entry::target() const {
  std::string_view processor = split_once(id, "-amd-amdhsa-").second;
  if (processor.starts_with("unknown-")) processor.remove_prefix(7);
  if (processor.starts_with('-')) processor.remove_prefix(1);
  if (processor.empty() || size == 0) return std::nullopt;
  const auto [name, features] = split_once(processor, ":");
  return Target{.family = Family::Rocm, .name = std::string(name), .features = std::string(features)};
}

BundleTable BundleTable::read(const ByteSource& bundle) {
  const std::string start = start_of(bundle);
  ByteReader in(start);
  if (in.take(hip_magic.size()) != hip_magic) fail("it holds something that is no offload bundle");
  BundleTable table;
  for (std::uint64_t remaining = in.u64(); remaining > 0; --remaining) {
    const Entry& entry = table.entries.emplace_back(
        Entry{.offset = in.u64(), .size = in.u64(), .id = std::string(in.take(in.u64()))});
    if (entry.offset + entry.size < entry.offset) fail("a bundle entry has an impossible size");
  }
  return table;
}

std::string BundleTable::bytes() const {
  std::string table = std::string(hip_magic) + encode_number(entries.size(), 8);
  for (const Entry& entry : entries) {
    for (const std::uint64_t number : {entry.offset, entry.size, std::uint64_t{entry.id.size()}})
      table += encode_number(number, 8);
    table += entry.id;
  }
  return table;
}

std::uint64_t BundleTable::bundle_size() const {
  std::uint64_t size = bytes().size();
  for (const Entry& entry : entries) size = std::max(size, entry.offset + entry.size);
  return size;
}

CompressedBundle CompressedBundle::read(const ByteSource& source) {
  const std::string start = start_of(source);
  ByteReader in(start);
  in.skip(compressed_hip_magic.size());
  const std::uint16_t version = in.u16();
  const std::uint16_t method = in.u16();
  if (version < 1 || version > 3) fail("a compressed bundle has the unknown version {}", version);
  if (method != method_zstd && (method != method_zlib || version == 1))
    fail("a version {} bundle uses compression method {}", version, method);
  const size_t width = version == 3 ? 8 : 4;
  CompressedBundle header = {.version = version,
                             .is_zstd = method == method_zstd,
                             .size = version == 1 ? 0 : in.number(width),
                             .plain_size = in.number(width),
                             .hash = std::string(in.take(8))};
  if (version == 1) {
    const std::uint64_t end = header.end_of_code(source);
    header.size = end + size_of_skippable_frame(Slice(source, end, source.size() - end));
  }
  return header;
}

std::uint64_t CompressedBundle::end_of_code(const ByteSource& source) const {
  const std::uint64_t start = bytes().size();
  return is_zstd ? start + size_of_zstd_frame(Slice(source, start, source.size() - start)) : size;
}

std::string CompressedBundle::bytes() const {
  const size_t width = version == 3 ? 8 : 4;
  return std::string(compressed_hip_magic) + encode_number(version, 2) +
         encode_number(is_zstd ? method_zstd : method_zlib, 2) +
         (version == 1 ? "" : encode_number(size, width)) + encode_number(plain_size, width) + hash;
}

std::unique_ptr<ByteSource> CompressedBundle::open(const ByteSource& source, int window_bits) const {
  constexpr size_t zlib_header_size = 2;
  const std::uint64_t start = bytes().size() + (is_zstd ? 0 : zlib_header_size);
  const Slice stream(source, start, size - start);
  if (is_zstd) return std::make_unique<ZstdSource>(stream, plain_size, window_bits);
  return std::make_unique<sys::InflatedSource>(stream, plain_size);
}

Container read_hip_bundle(const ByteSource& source) {
  if (!source.starts_with(compressed_hip_magic)) return container_of(BundleTable::read(source));
  // Only the pages of the window that the table fills are ever touched.
  const CompressedBundle header = CompressedBundle::read(source);
  Container container = container_of(BundleTable::read(*header.open(source, any_window)));
  const auto stored = static_cast<double>(std::min(header.size, header.end_of_code(source)));
  double total = 0;
  for (const Image& image : container.images) total += static_cast<double>(image.size);
  for (Image& image : container.images) {
    image.compression = header.is_zstd ? Compression::Zstd : Compression::Quick;
    image.size = static_cast<std::uint64_t>(static_cast<double>(image.size) / total * stored);
  }
  container.size = header.size;
  return container;
}

void unpack_hip_bundle(const ByteSource& source, const CodeVisitor& visit) {
  if (!source.starts_with(compressed_hip_magic)) {
    unpack_plain_bundle(source, visit);
    return;
  }
  const CompressedBundle header = CompressedBundle::read(source);
  require_plausible_size(header.size, header.plain_size, UINT64_MAX);
  unpack_plain_bundle(*header.open(source, any_window), visit);
}

}  // namespace wheelsmith::gpu
