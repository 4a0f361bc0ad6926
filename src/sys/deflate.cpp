#include "sys/deflate.hpp"

// Deflate streams can be joined: a chunk that ends with a sync flush stops on a byte boundary and does not
// mark the end. So fixed-size chunks are compressed apart, by whichever thread and codec, and concatenated.

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <isa-l/isal_api.h>
#include <zlib-ng.h>

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "base/error.hpp"
#include "sys/hash.hpp"
#include "sys/parallel.hpp"

namespace wheelsmith::sys {
namespace {

constexpr std::uint64_t chunk_size = mebibyte;
constexpr unsigned most_chunks_in_flight = 32;
constexpr int usual_level = 6;
// Sizes after the quick codec, in percent.
constexpr std::uint64_t hardly_shrinks = 85;
constexpr std::uint64_t shrinks_very_much = 30;
constexpr std::uint64_t mostly_compressed = 65;

const std::uint8_t* as_bytes(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}
std::string output_buffer_for(std::string_view chunk) {
  std::string buffer;
  buffer.resize_and_overwrite(chunk.size() + (chunk.size() / 8) + 1024,
                              [](char* /*unset*/, size_t size) { return size; });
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

/// GPU libraries are largely compressed already, and there the slow codec gains little and is at its slowest.
std::string deflate_chunk(std::string_view chunk, bool last, int level) {
  const bool is_all_zeros = chunk.size() == chunk_size && chunk[0] == 0 && chunk.starts_with(chunk.substr(1));
  if (is_all_zeros && level != 0) return deflate_quickly(chunk, last);
  if (level >= 0) return deflate_well(chunk, last, level);
  if (chunk.size() == chunk_size) {
    std::string quick = deflate_quickly(chunk, last);
    if (quick.size() * 100 >
        chunk.size() * (level == sparing_compression ? shrinks_very_much : hardly_shrinks))
      return quick;
  }
  return deflate_well(chunk, last, level == sparing_compression ? usual_level - 1 : usual_level);
}

/// Threads take turns to read and hash a chunk, compress side by side, and hand their results on in order.
class Conveyor {
 public:
  Conveyor(const ByteSource& content, const DeflateSink& sink, int level)
      : content_(&content), sink_(&sink), level_(level) {}

  std::uint64_t chunk_count() const {
    return std::max<std::uint64_t>(1, round_up(content_->size(), chunk_size) / chunk_size);
  }

  void work() {
    std::string chunk;
    try {
      for (auto index = take(chunk); index; index = take(chunk))
        hand_on(*index, deflate_chunk(chunk, *index + 1 == chunk_count(), level_));
    } catch (...) {
      const std::scoped_lock lock(output_);
      failed_ = true;
      room_.notify_all();
      throw;
    }
  }

  ContentSums sums() { return {.size = content_->size(), .crc32 = crc32_, .sha256 = hasher_.finish()}; }

 private:
  std::uint64_t size_of(std::uint64_t index) const {
    return std::min(chunk_size, content_->size() - (index * chunk_size));
  }

  std::optional<std::uint64_t> take(std::string& chunk) {
    std::unique_lock reading(input_);
    if (taken_ == chunk_count() || !wait_for_room()) return std::nullopt;
    chunk.resize(size_of(taken_));
    content_->read(taken_ * chunk_size, chunk);
    const std::uint64_t index = taken_++;
    // Taken before the other lock is let go, which keeps the order while the next chunk is read.
    const std::scoped_lock hashing(hashing_);
    reading.unlock();
    hasher_.add(chunk);
    crc32_ = crc32(crc32_, chunk);
    return index;
  }

  bool wait_for_room() {
    std::unique_lock lock(output_);
    room_.wait(lock, [&] { return failed_ || taken_ < handed_on_ + most_chunks_in_flight; });
    return !failed_;
  }

  void hand_on(std::uint64_t index, std::string deflated) {
    const std::scoped_lock lock(output_);
    waiting_[index] = std::move(deflated);
    while (const auto next = waiting_.extract(handed_on_)) (*sink_)(next.mapped(), size_of(handed_on_++));
    room_.notify_all();
  }

  const ByteSource* content_;
  const DeflateSink* sink_;
  int level_;

  std::mutex input_;
  std::uint64_t taken_ = 0;

  std::mutex hashing_;
  Hasher hasher_;
  std::uint32_t crc32_ = 0;

  std::mutex output_;
  std::condition_variable room_;
  std::map<std::uint64_t, std::string> waiting_;
  std::uint64_t handed_on_ = 0;
  bool failed_ = false;
};

}  // namespace

std::uint32_t crc32(std::uint32_t so_far, std::string_view bytes) {
  return crc32_gzip_refl(so_far, as_bytes(bytes), bytes.size());
}

ContentSums deflate(const ByteSource& content, const DeflateSink& sink, unsigned jobs, int level) {
  Conveyor conveyor(content, sink, level);
  const auto threads = std::min<size_t>({jobs, most_chunks_in_flight, conveyor.chunk_count()});
  parallel_for(threads, jobs, [&](size_t /*thread*/) { conveyor.work(); });
  return conveyor.sums();
}

std::string deflate_part(std::string_view content, bool last) {
  return deflate_well(content, last, usual_level);
}

void compress_with_zlib(const ByteSource& content, const std::function<void(std::string_view)>& write) {
  write("\x78\x9C");
  std::uint32_t checksum = 1;
  content.stream([&](std::string_view block) {
    checksum = zng_adler32_z(checksum, as_bytes(block), block.size());
    write(deflate_part(block, false));
  });
  write(deflate_part({}, true) + encode_number(checksum, 4, std::endian::big));
}

int level_that_repays(const ByteSource& content) {
  constexpr std::uint64_t samples = 128;
  constexpr std::uint64_t sample_size = 16384;
  if (content.size() < 16 * chunk_size) return adaptive_compression;
  std::uint64_t deflated = 0;
  for (std::uint64_t i = 0; i < samples; ++i)
    deflated += deflate_quickly(content.bytes(content.size() / samples * i, sample_size), true).size();
  return deflated * 100 > samples * sample_size * mostly_compressed ? sparing_compression
                                                                    : adaptive_compression;
}

std::string deflate_version() {
  constexpr int scheme = 5;  // Raise it with any change to how chunks are cut or compressed.
  return fmt("{} {} {}", scheme, zlibng_version(), isal_get_version_str());
}

}  // namespace wheelsmith::sys
