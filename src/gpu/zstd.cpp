#include "gpu/zstd.hpp"

#include <zstd.h>

#include <array>

#include "base/error.hpp"
#include "gpu/unpacking.hpp"

namespace wheelsmith::gpu {

ZstdSource::ZstdSource(Slice frame, std::uint64_t size, int window_bits)
    : frame_(std::move(frame)), size_(size), context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  ZSTD_DCtx_setParameter(static_cast<ZSTD_DCtx*>(context_.get()), ZSTD_d_windowLogMax, window_bits);
}

void ZstdSource::decompress(std::span<char> into) const {
  ZSTD_outBuffer output = {.dst = into.data(), .size = into.size()};
  while (output.pos < output.size) {
    const std::string block = frame_.bytes(consumed_, std::min(mebibyte / 64, frame_.size() - consumed_));
    ZSTD_inBuffer input = {.src = block.data(), .size = block.size()};
    const size_t before = output.pos;
    const size_t wanted = ZSTD_decompressStream(static_cast<ZSTD_DCtx*>(context_.get()), &output, &input);
    if (ZSTD_isError(wanted) != 0)
      fail("a compressed bundle cannot be unpacked: {}", ZSTD_getErrorName(wanted));
    const bool has_ended = wanted == 0 || (input.pos == 0 && output.pos == before);
    if (has_ended && output.pos < output.size) fail("a compressed bundle is cut short");
    consumed_ += input.pos;
  }
  produced_ += into.size();
}

void ZstdSource::read_within_bounds(std::uint64_t offset, std::span<char> into) const {
  if (offset < produced_) {
    ZSTD_DCtx_reset(static_cast<ZSTD_DCtx*>(context_.get()), ZSTD_reset_session_only);
    consumed_ = produced_ = 0;
  }
  for (std::string skipped; produced_ < offset; decompress(skipped))
    skipped.resize(std::min(mebibyte / 4, offset - produced_));
  decompress(into);
}

std::string unpack_zstd_frame(std::string_view frame, std::uint64_t size) {
  const auto checked = [](size_t result) {
    if (ZSTD_isError(result) != 0) fail("zstd cannot unpack it: {}", ZSTD_getErrorName(result));
    return result;
  };
  frame = frame.substr(0, checked(ZSTD_findFrameCompressedSize(frame.data(), frame.size())));
  if (const auto told = ZSTD_getFrameContentSize(frame.data(), frame.size()); told < ZSTD_CONTENTSIZE_ERROR)
    size = told;
  require_plausible_size(frame.size(), size);
  std::string plain(size, '\0');
  plain.resize(checked(ZSTD_decompress(plain.data(), plain.size(), frame.data(), frame.size())));
  return plain;
}

std::uint64_t size_of_zstd_frame(const ByteSource& frame) {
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

std::string skippable_frame_header(std::uint64_t size) {
  return encode_number(ZSTD_MAGIC_SKIPPABLE_START, 4) + encode_number(size - skippable_header_size, 4);
}

std::uint64_t size_of_skippable_frame(const ByteSource& bytes) {
  if (!bytes.starts_with(encode_number(ZSTD_MAGIC_SKIPPABLE_START, 4))) return 0;
  return skippable_header_size + ByteReader(bytes.bytes(4, 4)).u32();
}

void compress_with_zstd(const ByteSource& content, const std::function<void(std::string_view)>& write) {
  constexpr int level = 9;
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setPledgedSrcSize(context.get(), content.size());
  std::string buffer(ZSTD_CStreamOutSize(), '\0');
  const auto feed = [&](std::string_view block, ZSTD_EndDirective directive) {
    ZSTD_inBuffer input = {.src = block.data(), .size = block.size()};
    for (size_t left = 1; input.pos < input.size || (directive == ZSTD_e_end && left != 0);) {
      ZSTD_outBuffer output = {.dst = buffer.data(), .size = buffer.size()};
      left = ZSTD_compressStream2(context.get(), &output, &input, directive);
      if (ZSTD_isError(left) != 0) fail("zstd could not compress: {}", ZSTD_getErrorName(left));
      write({buffer.data(), output.pos});
    }
  };
  content.stream([&](std::string_view block) { feed(block, ZSTD_e_continue); });
  feed({}, ZSTD_e_end);
}

}  // namespace wheelsmith::gpu
