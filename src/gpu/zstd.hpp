#pragma once

#include <memory>

#include "base/bytes.hpp"

namespace wheelsmith::gpu {

/// The content of one zstd frame. Reading backwards starts it afresh. For one thread at a time.
/// A read throws Error if the frame is damaged or ends early.
class ZstdSource : public ByteSource {
 public:
  /// What `frame` is cut from must outlive this. A frame that needs a larger window is an Error.
  ZstdSource(Slice frame, std::uint64_t size, int window_bits);
  std::uint64_t size() const override { return size_; }

 private:
  void read_within_bounds(std::uint64_t offset, std::span<char> into) const override;
  void decompress(std::span<char> into) const;

  Slice frame_;
  std::uint64_t size_;
  std::shared_ptr<void> context_;
  mutable std::uint64_t consumed_ = 0;
  mutable std::uint64_t produced_ = 0;
};

/// Unpacks a whole frame. `size` is for one whose header does not tell it. Throws Error if the frame is
/// damaged, or too large for a code object.
std::string unpack_zstd_frame(std::string_view frame, std::uint64_t size);

/// By the headers of its blocks (RFC 8878), since unpacking a hostile frame could take hours.
std::uint64_t size_of_zstd_frame(const ByteSource& frame);

/// The header of a frame of that whole size, which every decoder passes over.
constexpr std::uint64_t skippable_header_size = 8;
std::string skippable_frame_header(std::uint64_t size);
/// The size of such a frame at the start; 0 if there is none.
std::uint64_t size_of_skippable_frame(const ByteSource& bytes);

/// Makes one frame. The same content always gives the same bytes.
void compress_with_zstd(const ByteSource& content, const std::function<void(std::string_view)>& write);

}  // namespace wheelsmith::gpu
