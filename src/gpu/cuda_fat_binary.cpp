// .nv_fatbin holds one container for each source file, back to back. A container is a header and a run of
// entries, each a header and a payload. Only payloads are ever compressed, so the headers tell all that is
// needed.

#include "base/error.hpp"
#include "base/lists.hpp"
#include "gpu/fat_binary.hpp"

namespace wheelsmith::gpu {
namespace {

constexpr size_t container_header_size = 16;
constexpr size_t entry_fields_size = 48;
constexpr std::uint16_t kind_ptx = 1;
constexpr std::uint16_t kind_cubin = 2;
constexpr std::uint64_t flag_suffix_a = 0x100000;
constexpr std::uint64_t flag_suffix_f = 0x200000;

std::string_view suffix_of(std::uint64_t flags) {
  if ((flags & flag_suffix_a) != 0) return "a";
  return (flags & flag_suffix_f) != 0 ? "f" : "";
}

Container read_entries(const ByteSource& entries) {
  Container images;
  for (std::uint64_t offset = 0; offset < entries.size();) {
    const std::string header = entries.bytes(offset, entry_fields_size);
    ByteReader in(header);
    const std::uint16_t kind = in.u16();
    in.skip(2);
    const std::uint32_t header_size = in.u32();
    const std::uint64_t payload_size = in.u64();
    in.skip(12);
    const std::uint32_t sm = in.u32();
    in.skip(8);
    const std::uint64_t flags = in.u64();
    if (header_size < entry_fields_size || !entries.holds(offset + header_size, payload_size)) {
      fail("a fat binary entry has impossible sizes");
    }
    // Other kinds, such as LTO IR, cannot be run.
    if (kind == kind_ptx || kind == kind_cubin) {
      add_unique(images, {.target = {.family = Family::Cuda, .name = fmt("sm_{}{}", sm, suffix_of(flags))},
                          .is_ptx = kind == kind_ptx});
    }
    offset += header_size + payload_size;
  }
  return images;
}

}  // namespace

FatBinary read_cuda_fat_binary(const ByteSource& source) {
  const std::string header = source.bytes(0, container_header_size);
  ByteReader in(header);
  if (in.take(cuda_magic.size()) != cuda_magic) fail("no fat binary starts there");
  in.skip(2);
  const std::uint16_t header_size = in.u16();
  if (header_size < container_header_size) fail("the fat binary has too short a header");
  const Slice entries(source, header_size, in.u64());
  return {.images = read_entries(entries), .size = header_size + entries.size()};
}

}  // namespace wheelsmith::gpu
