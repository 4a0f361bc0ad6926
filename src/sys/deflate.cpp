#include "sys/deflate.hpp"

// Deflate streams can be joined: a chunk that ends with a sync flush stops on a byte boundary and does not
// mark the end. So fixed-size chunks are compressed apart, by whichever thread and codec, and concatenated.

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib-ng.h>

#include <memory>

#include "base/error.hpp"
#include "sys/hash.hpp"
#include "sys/parallel.hpp"

namespace wheelsmith::sys {
namespace {

constexpr std::uint64_t chunk_size = mebibyte;
constexpr std::uint64_t chunks_in_flight = 32;

const std::uint8_t* as_bytes(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}
std::string output_buffer_for(std::string_view chunk) {
  std::string buffer(chunk.size() + (chunk.size() / 8) + 1024, '\0');
  return buffer;
}

std::string deflate_quickly(std::string_view chunk, bool last) {
  std::string out = output_buffer_for(chunk);
  std::vector<std::uint8_t> workspace(ISAL_DEF_LVL1_DEFAULT);
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->level = 1;
  stream->level_buf = workspace.data();
  stream->level_buf_size = static_cast<std::uint32_t>(workspace.size());
  stream->flush = last ? NO_FLUSH : FULL_FLUSH;
  stream->end_of_stream = last ? 1 : 0;
  stream->next_in = const_cast<std::uint8_t*>(as_bytes(chunk));
  stream->avail_in = static_cast<std::uint32_t>(chunk.size());
  stream->next_out = reinterpret_cast<std::uint8_t*>(out.data());
  stream->avail_out = static_cast<std::uint32_t>(out.size());
  if (isal_deflate_stateless(stream.get()) != COMP_OK) fail("ISA-L could not compress");
  out.resize(stream->total_out);
  return out;
}

std::string deflate_well(std::string_view chunk, bool last, int level) {
  std::string out = output_buffer_for(chunk);
  zng_stream stream = {};
  if (zng_deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
    fail("zlib-ng does not take compression level {}", level);
  }
  stream.next_in = as_bytes(chunk);
  stream.avail_in = static_cast<std::uint32_t>(chunk.size());
  stream.next_out = reinterpret_cast<std::uint8_t*>(out.data());
  stream.avail_out = static_cast<std::uint32_t>(out.size());
  const int status = zng_deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH);
  zng_deflateEnd(&stream);
  if (status != (last ? Z_STREAM_END : Z_OK) || stream.avail_out == 0) fail("zlib-ng could not compress");
  out.resize(stream.total_out);
  return out;
}

/// GPU libraries are largely compressed already, and there the slow codec gains nothing.
std::string deflate_chunk(std::string_view chunk, bool last, int level) {
  if (level == default_compression && chunk.size() == chunk_size) {
    std::string quick = deflate_quickly(chunk, last);
    if (quick.size() > chunk.size() * 9 / 10) return quick;
  }
  return deflate_well(chunk, last, level);
}

}  // namespace

std::uint32_t crc32(std::uint32_t so_far, std::string_view bytes) {
  return crc32_gzip_refl(so_far, as_bytes(bytes), bytes.size());
}

ContentSums deflate(const ByteSource& content, File& out, unsigned jobs, int level) {
  ContentSums sums = {.size = content.size()};
  Hasher hasher;
  std::string batch;
  std::uint64_t offset = 0;
  do {
    batch.resize(std::min(chunks_in_flight * chunk_size, content.size() - offset));
    content.read(offset, batch);
    offset += batch.size();
    Strings chunks(std::max<size_t>(1, round_up(batch.size(), chunk_size) / chunk_size));
    parallel_for(chunks.size() + 1, jobs, [&](size_t task) {
      if (task == 0) {
        hasher.add(batch);
        sums.crc32 = crc32(sums.crc32, batch);
        return;
      }
      const bool last = task == chunks.size() && offset == content.size();
      chunks[task - 1] =
          deflate_chunk(std::string_view(batch).substr((task - 1) * chunk_size, chunk_size), last, level);
    });
    for (const std::string& chunk : chunks) out.append(chunk);
  } while (offset < content.size());
  sums.sha256 = hasher.finish();
  return sums;
}

}  // namespace wheelsmith::sys
