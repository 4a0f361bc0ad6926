// .nv_fatbin and __nv_relfatbin hold one container for each source file, back to back. A container is a
// header and a run of entries, each a header and a payload. Only payloads are ever compressed, so the headers
// tell all that is needed.

#include "base/error.hpp"
#include "base/lists.hpp"
#include "gpu/fat_binary.hpp"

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
  std::uint32_t options_offset = 0;  ///< Of the options' own offset and size; 0 if there are none.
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
    in.skip(4);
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
};

/// LTO IR cannot be run, and an index only refers to its neighbours.
void add_entry(const EntryHeader& entry, Image placed, Container& container) {
  if (entry.is_code()) {
    placed.target = {.family = Family::Cuda, .name = fmt("sm_{}{}", entry.sm, suffix_of(entry.flags))};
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
void read_group(const ByteSource& header, const Image& whole, Container& container) {
  const auto numbers_at = [&](std::uint64_t offset) {
    const std::string bytes = header.bytes(offset, 8);
    ByteReader in(bytes);
    return std::array<std::uint64_t, 2>{in.u32(), in.u32()};
  };
  const auto [count, table_size] = numbers_at(plain_header_size);
  std::vector<EntryHeader> members;
  double plain_size = 0;
  std::uint64_t offset = plain_header_size + 8;
  while (members.size() < count) {
    const EntryHeader& member = members.emplace_back(EntryHeader::read(header, offset));
    plain_size += static_cast<double>(member.payload_size);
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

void read_entries(const ByteSource& entries, Container& container) {
  container.is_hollow = true;
  for (std::uint64_t offset = 0; offset < entries.size();) {
    const EntryHeader entry = EntryHeader::read(entries, offset);
    if (entry.header_size < entry_fields_size ||
        !entries.holds(offset + entry.header_size, entry.payload_size))
      fail("a fat binary entry has impossible sizes");
    const Image placed = {.compression = compression_of(entry.flags),
                          .offset = container.size - entries.size() + offset,
                          .size = entry.header_size + entry.payload_size};
    if (entry.kind == kind_group) {
      read_group(Slice(entries, offset, entry.header_size), placed, container);
    } else {
      add_entry(entry, placed, container);
    }
    container.is_hollow =
        container.is_hollow &&
        is_empty_cubin(entry, Slice(entries, offset + entry.header_size, entry.payload_size));
    if (!entry.is_code() || placed.size % 8 != 0) container.can_be_pruned = false;
    offset += placed.size;
  }
}

}  // namespace

Container read_cuda_fat_binary(const ByteSource& source) {
  const std::string header = source.bytes(0, cuda_header_size);
  ByteReader in(header);
  if (in.take(cuda_magic.size()) != cuda_magic) fail("no fat binary starts there");
  const std::uint16_t version = in.u16();
  const std::uint16_t header_size = in.u16();
  if (header_size < cuda_header_size) fail("the fat binary has too short a header");
  const Slice entries(source, header_size, in.u64());
  Container container = {.size = header_size + entries.size(),
                         .can_be_pruned = version == known_version && header_size == cuda_header_size};
  read_entries(entries, container);
  return container;
}

std::string cuda_header(std::uint64_t entries_size) {
  return std::string(cuda_magic) + encode_number(known_version, 2) + encode_number(cuda_header_size, 2) +
         encode_number(entries_size, 8);
}

}  // namespace wheelsmith::gpu
