// .hip_fatbin holds one clang offload bundle for each source file, with zeros between them. A bundle starts
// with a table of its entries. A compressed bundle wraps all of that, the table too, so its start must be
// unpacked.

#include <zstd.h>

#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"
#include "gpu/fat_binary.hpp"
#include "sys/inflate.hpp"

namespace wheelsmith::gpu {
namespace {

constexpr std::uint16_t method_zlib = 0;
constexpr std::uint16_t method_zstd = 1;
constexpr std::uint64_t largest_table = 16384;

std::string start_of(const ByteSource& source) {
  return source.bytes(0, std::min(largest_table, source.size()));
}

/// An id looks like "hipv4-amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-".
std::optional<Target> target_of(std::string_view id) {
  std::string_view processor = split_once(id, "-amd-amdhsa-").second;
  if (processor.starts_with("unknown-")) processor.remove_prefix(7);
  if (processor.starts_with('-')) processor.remove_prefix(1);
  if (processor.empty()) return std::nullopt;
  const auto [name, features] = split_once(processor, ":");
  return Target{.family = Family::Rocm, .name = std::string(name), .features = std::string(features)};
}

FatBinary read_table(std::string_view start) {
  ByteReader in(start);
  if (in.take(hip_magic.size()) != hip_magic) fail("it holds something that is no offload bundle");
  FatBinary bundle;
  for (std::uint64_t remaining = in.u64(); remaining > 0; --remaining) {
    const std::uint64_t offset = in.u64();
    const std::uint64_t size = in.u64();
    const auto target = target_of(in.take(in.u64()));
    if (offset + size < offset) fail("a bundle entry has an impossible size");
    if (target && size > 0) bundle.images.push_back({.target = *target});
    bundle.size = std::max(bundle.size, offset + size);
  }
  bundle.size = std::max<std::uint64_t>(bundle.size, start.size() - in.remaining());
  return bundle;
}

std::string start_of_zstd(const ByteSource& frame) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, 30);
  std::string start(largest_table, '\0');
  ZSTD_outBuffer output = {.dst = start.data(), .size = start.size()};
  std::uint64_t offset = 0;
  for (size_t wanted = 1; wanted != 0 && output.pos < output.size;) {
    const std::string block = frame.bytes(offset, std::min(largest_table, frame.size() - offset));
    ZSTD_inBuffer input = {.src = block.data(), .size = block.size()};
    const size_t before = output.pos;
    wanted = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_isError(wanted) != 0) fail("a compressed bundle is damaged: {}", ZSTD_getErrorName(wanted));
    if (wanted != 0 && input.pos == 0 && output.pos == before) fail("a compressed bundle is cut short");
    offset += input.pos;
  }
  return start.substr(0, output.pos);
}

/// By the headers of its blocks (RFC 8878), since unpacking a hostile frame could take hours.
std::uint64_t size_of_zstd(const ByteSource& frame) {
  const unsigned flags = ByteReader(frame.bytes(4, 1)).u8();
  const unsigned single_segment = flags >> 5U & 1U;
  std::uint64_t offset = 6 - single_segment + std::array{0U, 1U, 2U, 4U}.at(flags & 3U) +
                         std::array{single_segment, 2U, 4U, 8U}.at(flags >> 6U);
  for (bool is_last = false; !is_last;) {
    const std::uint64_t header = ByteReader(frame.bytes(offset, 3)).number(3);
    const bool repeats_one_byte = (header >> 1U & 3U) == 1;
    is_last = (header & 1U) != 0;
    offset += 3 + (repeats_one_byte ? 1 : header >> 3U);
  }
  return offset + (flags & 4U);  // That bit stands for a checksum of four bytes.
}

FatBinary read_compressed(const ByteSource& source) {
  const std::string start = start_of(source);
  ByteReader in(start);
  in.skip(compressed_hip_magic.size());
  const std::uint16_t version = in.u16();
  const std::uint16_t method = in.u16();
  if (version < 1 || version > 3) fail("a compressed bundle has the unknown version {}", version);
  const size_t width = version == 3 ? 8 : 4;
  const std::uint64_t total_size = version == 1 ? source.size() : in.number(width);
  const std::uint64_t plain_size = in.number(width);
  in.skip(8);  // A hash.
  const std::uint64_t header_size = start.size() - in.remaining();
  const Slice stream(source, header_size, total_size - header_size);

  if (method == method_zstd)
    return {.images = read_table(start_of_zstd(stream)).images,
            .size = version == 1 ? header_size + size_of_zstd(stream) : total_size};
  if (method != method_zlib || version == 1)
    fail("a version {} bundle uses compression method {}", version, method);
  constexpr size_t zlib_header_size = 2;
  const sys::InflatedSource plain(Slice(stream, zlib_header_size, stream.size() - zlib_header_size),
                                  plain_size);
  return {.images = read_table(start_of(plain)).images, .size = total_size};
}

}  // namespace

FatBinary read_hip_bundle(const ByteSource& source) {
  return source.starts_with(compressed_hip_magic) ? read_compressed(source) : read_table(start_of(source));
}

}  // namespace wheelsmith::gpu
