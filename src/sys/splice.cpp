#include "sys/splice.hpp"

// A deflate stream is a run of blocks, each of which may refer to the 32 KiB of content before it. One block
// in eight happens to end on a byte boundary: a seam. The compressed bytes from one seam to the next can be
// copied into another stream, if neither their content nor the 32 KiB before it has changed.

#include <zlib-ng.h>

#include <memory>

#include "base/error.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::sys {
namespace {

constexpr std::uint64_t window_size = 32768;
constexpr std::uint64_t longest_stretch = 8 * mebibyte;

/// An inflater that stops at the end of each block.
class BlockReader {
 public:
  explicit BlockReader(const ByteSource& deflated) : deflated_(&deflated) {
    if (zng_inflateInit2(&stream_, -MAX_WBITS) != Z_OK) fail("zlib-ng cannot start");
  }
  BlockReader(const BlockReader&) = delete;
  BlockReader& operator=(const BlockReader&) = delete;
  ~BlockReader() { zng_inflateEnd(&stream_); }

  /// The next bytes of content, which may be none. They last until the next call.
  std::span<char> read() {
    if (stream_.avail_in == 0) {
      input_.resize(std::min(mebibyte / 4, deflated_->size() - fetched_));
      deflated_->read(fetched_, input_);
      fetched_ += input_.size();
      stream_.next_in = reinterpret_cast<const std::uint8_t*>(input_.data());
      stream_.avail_in = static_cast<std::uint32_t>(input_.size());
    }
    stream_.next_out = reinterpret_cast<std::uint8_t*>(output_.data());
    stream_.avail_out = static_cast<std::uint32_t>(output_.size());
    const int status = zng_inflate(&stream_, Z_BLOCK);
    if (status != Z_OK && status != Z_STREAM_END) fail("the compressed data is damaged");
    has_ended_ = status == Z_STREAM_END;
    return std::span(output_).first(output_.size() - stream_.avail_out);
  }

  bool has_ended() const { return has_ended_; }
  /// zlib's way to say: between two blocks, with no bits left over, and before the last.
  bool is_at_seam() const { return stream_.data_type == 128; }
  std::uint64_t consumed() const { return fetched_ - stream_.avail_in; }

 private:
  const ByteSource* deflated_;
  zng_stream stream_ = {};
  std::string input_;
  std::string output_ = std::string(mebibyte / 4, '\0');
  std::uint64_t fetched_ = 0;
  bool has_ended_ = false;
};

class Splicer {
 public:
  Splicer(const ByteSource& deflated, const DeflateSink& sink) : deflated_(&deflated), sink_(&sink) {}

  void add(std::string_view content, bool is_changed) {
    hasher_.add(content);
    sums_.crc32 = crc32(sums_.crc32, content);
    sums_.size += content.size();
    stretch_ += content;
    if (is_changed) unchanged_from_ = sums_.size + window_size;
    if (stretch_.size() < longest_stretch) return;
    compress_stretch(false);
    last_seam_.reset();
  }

  void reach_seam(std::uint64_t deflated_offset) {
    if (last_seam_ && sums_.size - stretch_.size() >= unchanged_from_) {
      (*sink_)(deflated_->bytes(*last_seam_, deflated_offset - *last_seam_), stretch_.size());
      stretch_.clear();
    } else {
      compress_stretch(false);
    }
    last_seam_ = deflated_offset;
  }

  ContentSums finish() {
    compress_stretch(true);
    sums_.sha256 = hasher_.finish();
    return sums_;
  }

 private:
  void compress_stretch(bool last) {
    (*sink_)(deflate_part(stretch_, last), stretch_.size());
    stretch_.clear();
  }

  const ByteSource* deflated_;
  const DeflateSink* sink_;
  Hasher hasher_;
  ContentSums sums_;
  std::string stretch_;                         ///< The content that has not gone to the sink yet.
  std::optional<std::uint64_t> last_seam_ = 0;  ///< Where that starts in the old stream, if at a seam.
  std::uint64_t unchanged_from_ = 0;
};

}  // namespace

ContentSums splice(const ByteSource& deflated, std::uint64_t original_size, const Patchwork& edited,
                   const DeflateSink& sink) {
  Splicer splicer(deflated, sink);
  BlockReader reader(deflated);
  std::uint64_t offset = 0;
  while (!reader.has_ended()) {
    const std::span<char> content = reader.read();
    const bool is_changed = edited.write_over(offset, content);
    splicer.add(std::string_view(content), is_changed);
    offset += content.size();
    if (reader.is_at_seam()) splicer.reach_seam(reader.consumed());
  }
  if (offset != original_size) fail("the data has {} bytes, not the {} declared", offset, original_size);
  Slice(edited, offset, edited.size() - offset).stream([&](std::string_view tail) {
    splicer.add(tail, true);
  });
  return splicer.finish();
}

}  // namespace wheelsmith::sys
