// .nv_fatbin and __nv_relfatbin hold one container for each source file, back to back. A container is a
// header and a run of entries, each a header and a payload. Only payloads are ever compressed, so the headers
// tell all that is needed.

#include <lz4.h>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "gpu/fat_binary.hpp"
#include "gpu/unpacking.hpp"
#include "gpu/zstd.hpp"

namespace wheelsmith::gpu {
namespace {

constexpr std::uint16_t known_version = 1;
constexpr size_t entry_fields_size = 48;
constexpr std::uint64_t plain_header_size = 64;
constexpr std::uint16_t kind_ptx = 1;
constexpr std::uint16_t kind_cubin = 2;
constexpr std::uint16_t kind_lto = 8;
constexpr std::uint16_t kind_index = 0x20;
constexpr std::uint16_t kind_group = 0x100;
constexpr std::uint64_t flag_lz4 = 0x2000;
constexpr std::uint64_t flag_zstd = 0x8000;
constexpr std::uint64_t flag_suffix_a = 0x100000;
constexpr std::uint64_t flag_suffix_f = 0x200000;

std::string_view suffix_of(std::uint64_t flags) {
  if ((flags & flag_suffix_a) != 0) return "a";
  return (flags & flag_suffix_f) != 0 ? "f" : "";
}

Compression compression_of(std::uint64_t flags) {
  if ((flags & flag_zstd) != 0) return Compression::Zstd;
  return (flags & flag_lz4) != 0 ? Compression::Quick : Compression::None;
}

/// The fields that every entry starts with.
struct EntryHeader {
  std::uint16_t kind = 0;
  std::uint32_t header_size = 0;
  std::uint64_t payload_size = 0;
  std::uint32_t compressed_size = 0;  ///< Without the padding of the payload.
  std::uint32_t options_offset = 0;   ///< Of the options' own offset and size; 0 if there are none.
  std::array<std::uint16_t, 2> version = {};
  std::uint32_t sm = 0;
  std::uint32_t name_offset = 0;
  std::uint32_t name_size = 0;
  std::uint64_t flags = 0;

  static EntryHeader read(const ByteSource& source, std::uint64_t offset) {
    const std::string bytes = source.bytes(offset, entry_fields_size);
    ByteReader in(bytes);
    EntryHeader header = {.kind = in.u16()};
    in.skip(2);
    header.header_size = in.u32();
    header.payload_size = in.u64();
    header.compressed_size = in.u32();
    header.options_offset = in.u32();
    header.version[1] = in.u16();
    header.version[0] = in.u16();
    header.sm = in.u32();
    header.name_offset = in.u32();
    header.name_size = in.u32();
    header.flags = in.u64();
    return header;
  }

  bool is_code() const { return kind == kind_ptx || kind == kind_cubin; }
  Target target() const { return {.family = Family::Cuda, .name = fmt("sm_{}{}", sm, suffix_of(flags))}; }
};

/// LTO IR cannot be run, and an index only refers to its neighbours.
void add_entry(const EntryHeader& entry, Image placed, Container& container) {
  if (entry.is_code()) {
    placed.target = entry.target();
    placed.is_ptx = entry.kind == kind_ptx;
    placed.version = entry.version;
    container.images.push_back(std::move(placed));
  } else if (entry.kind != kind_lto && entry.kind != kind_index) {
    container.has_unknown_entries = true;
  }
}

/// `nvcc --concat` compresses several payloads as one, and lists their headers in that entry's own: a count
/// and a size, and then the headers. In place of its size, each has its payload's offset. So it ends after
/// its last text, which has a final zero and is padded to 8 bytes.
std::vector<EntryHeader> members_of_group(const ByteSource& header) {
  const auto numbers_at = [&](std::uint64_t offset) {
    const std::string bytes = header.bytes(offset, 8);
    ByteReader in(bytes);
    return std::array<std::uint64_t, 2>{in.u32(), in.u32()};
  };
  const auto [count, table_size] = numbers_at(plain_header_size);
  std::vector<EntryHeader> members;
  std::uint64_t offset = plain_header_size + 8;
  while (members.size() < count) {
    const EntryHeader& member = members.emplace_back(EntryHeader::read(header, offset));
    std::uint64_t size =
        std::max(plain_header_size, std::uint64_t{member.name_offset} + member.name_size + 1);
    if (member.options_offset != 0) {
      const auto [start, length] = numbers_at(offset + member.options_offset);
      size = std::max(size, start + length + 1);
    }
    offset += round_up(size, 8);
  }
  if (offset != plain_header_size + table_size)
    fail("the table of a concatenated entry has an unknown layout");
  return members;
}

void read_group(const ByteSource& header, const Image& whole, Container& container) {
  const std::vector<EntryHeader> members = members_of_group(header);
  double plain_size = 0;
  for (const EntryHeader& member : members) plain_size += static_cast<double>(member.payload_size);
  for (const EntryHeader& member : members) {
    Image share = whole;
    share.size = static_cast<std::uint64_t>(static_cast<double>(member.payload_size) /
                                            std::max(plain_size, 1.0) * static_cast<double>(whole.size));
    add_entry(member, share, container);
  }
}

/// Each function, and each kind of variable, would have a section with such a name.
bool is_empty_cubin(const EntryHeader& entry, const ByteSource& payload) {
  constexpr std::uint64_t largest = 4096;
  if (entry.kind != kind_cubin || compression_of(entry.flags) != Compression::None ||
      payload.size() > largest)
    return false;
  const std::string cubin = payload.bytes(0, payload.size());
  return cubin.starts_with(ELFMAG) && cubin.contains(".shstrtab") && !cubin.contains(".text") &&
         !cubin.contains(".nv.global") && !cubin.contains(".nv.constant");
}

/// Calls `visit` with each entry's fields, and with all of its bytes.
void for_each_entry(const ByteSource& entries,
                    const std::function<void(const EntryHeader&, const ByteSource&)>& visit) {
  for (std::uint64_t offset = 0; offset < entries.size();) {
    const EntryHeader entry = EntryHeader::read(entries, offset);
    if (entry.header_size < entry_fields_size ||
        !entries.holds(offset + entry.header_size, entry.payload_size))
      fail("a fat binary entry has impossible sizes");
    const Slice whole(entries, offset, entry.header_size + entry.payload_size);
    visit(entry, whole);
    offset += whole.size();
  }
}

struct FatBinary {
  std::uint16_t version = 0;
  std::uint16_t header_size = 0;
  Slice entries;

  static FatBinary read(const ByteSource& source) {
    const std::string header = source.bytes(0, cuda_header_size);
    ByteReader in(header);
    if (in.take(cuda_magic.size()) != cuda_magic) fail("no fat binary starts there");
    const std::uint16_t format = in.u16();
    const std::uint16_t start = in.u16();
    if (start < cuda_header_size) fail("the fat binary has too short a header");
    return {.version = format, .header_size = start, .entries = Slice(source, start, in.u64())};
  }
};

std::string plain_payload(const EntryHeader& entry, const ByteSource& whole) {
  constexpr std::uint64_t plain_size_offset = 56;
  require_plausible_size(entry.payload_size, entry.payload_size);
  if (compression_of(entry.flags) == Compression::None)
    return whole.bytes(entry.header_size, entry.payload_size);
  const std::uint64_t size = ByteReader(whole.bytes(plain_size_offset, 8)).u64();
  const std::string stored = whole.bytes(entry.header_size, entry.payload_size);
  if (compression_of(entry.flags) == Compression::Zstd) return unpack_zstd_frame(stored, size);
  require_plausible_size(stored.size(), size);
  std::string plain(size, '\0');
  const auto block_size = static_cast<int>(std::min<std::uint64_t>(entry.compressed_size, stored.size()));
  if (LZ4_decompress_safe(stored.data(), plain.data(), block_size, static_cast<int>(size)) < 0)
    fail("LZ4 cannot unpack it");
  return plain;
}

void unpack_group(const EntryHeader& entry, const ByteSource& whole, const CodeVisitor& visit) {
  const std::vector<EntryHeader> members = members_of_group(Slice(whole, 0, entry.header_size));
  const MemorySource plain(plain_payload(entry, whole));
  std::uint64_t total = 0;
  for (const EntryHeader& member : members) {
    if (member.payload_size > plain.size() - total)
      fail("a concatenated entry holds less than its table says");
    total += member.payload_size;
    if (member.kind == kind_cubin)
      visit(member.target(), [&] { return plain.bytes(member.header_size, member.payload_size); });
  }
}

}  // namespace

Container read_cuda_fat_binary(const ByteSource& source) {
  const FatBinary binary = FatBinary::read(source);
  Container container = {
      .size = binary.header_size,
      .can_be_pruned = binary.version == known_version && binary.header_size == cuda_header_size,
      .is_hollow = true};
  for_each_entry(binary.entries, [&](const EntryHeader& entry, const ByteSource& whole) {
    const Image placed = {
        .compression = compression_of(entry.flags), .offset = container.size, .size = whole.size()};
    if (entry.kind == kind_group) {
      read_group(Slice(whole, 0, entry.header_size), placed, container);
    } else {
      add_entry(entry, placed, container);
    }
    container.is_hollow =
        container.is_hollow && is_empty_cubin(entry, Slice(whole, entry.header_size, entry.payload_size));
    if (!entry.is_code() || placed.size % 8 != 0) container.can_be_pruned = false;
    container.size += placed.size;
  });
  return container;
}

void unpack_cuda_fat_binary(const ByteSource& source, const CodeVisitor& visit) {
  for_each_entry(FatBinary::read(source).entries, [&](const EntryHeader& entry, const ByteSource& whole) {
    if (entry.kind == kind_cubin) visit(entry.target(), [&] { return plain_payload(entry, whole); });
    if (entry.kind == kind_group) unpack_group(entry, whole, visit);
  });
}

std::string cuda_header(std::uint64_t entries_size) {
  return std::string(cuda_magic) + encode_number(known_version, 2) + encode_number(cuda_header_size, 2) +
         encode_number(entries_size, 8);
}

}  // namespace wheelsmith::gpu
