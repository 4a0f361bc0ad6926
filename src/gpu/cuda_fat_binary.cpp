// .nv_fatbin holds one container for each source file, back to back. A container is a header and a run of
// entries, each a header and a payload. Only payloads are ever compressed, so the headers tell all that is
// needed.

#include "base/error.hpp"
#include "base/lists.hpp"
#include "gpu/fat_binary.hpp"

namespace wheelsmith::gpu {
namespace {

constexpr std::uint16_t known_version = 1;
constexpr size_t entry_fields_size = 48;
constexpr std::uint16_t kind_ptx = 1;
constexpr std::uint16_t kind_cubin = 2;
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

void read_entries(const ByteSource& entries, Container& container) {
  for (std::uint64_t offset = 0; offset < entries.size();) {
    const std::string header = entries.bytes(offset, entry_fields_size);
    ByteReader in(header);
    const std::uint16_t kind = in.u16();
    in.skip(2);
    const std::uint32_t header_size = in.u32();
    const std::uint64_t payload_size = in.u64();
    in.skip(8);
    const std::uint16_t minor = in.u16();
    const std::uint16_t major = in.u16();
    const std::uint32_t sm = in.u32();
    in.skip(8);
    const std::uint64_t flags = in.u64();
    if (header_size < entry_fields_size || !entries.holds(offset + header_size, payload_size)) {
      fail("a fat binary entry has impossible sizes");
    }
    const std::uint64_t size = header_size + payload_size;
    // Other kinds, such as LTO IR, cannot be run, and an index among them would refer to its neighbours.
    const bool is_code = kind == kind_ptx || kind == kind_cubin;
    if (is_code) {
      container.images.push_back(
          {.target = {.family = Family::Cuda, .name = fmt("sm_{}{}", sm, suffix_of(flags))},
           .is_ptx = kind == kind_ptx,
           .version = {major, minor},
           .compression = compression_of(flags),
           .offset = container.size - entries.size() + offset,
           .size = size});
    }
    if (!is_code || size % 8 != 0) container.can_be_pruned = false;
    offset += size;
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
