#pragma once

#include <functional>
#include <string>

#include "base/bytes.hpp"

namespace wheelsmith::sys {

/// What a zip entry and RECORD need to know of some content.
struct ContentSums {
  std::uint64_t size = 0;
  std::uint32_t crc32 = 0;
  std::string sha256;  ///< Raw bytes.
};

// These may stand in place of zlib's levels, 0 to 9.
/// The quick codec for chunks that hardly shrink, and the thorough one for the rest.
constexpr int adaptive_compression = -1;
/// The thorough one only for chunks that shrink very much, where it is fast too.
constexpr int sparing_compression = -2;

/// One of those two, by samples: where most of a file hardly shrinks, effort on the rest hardly shows.
int level_that_repays(const ByteSource& content);

/// Takes the next part of a deflate stream, and how many bytes of the content it stands for.
using DeflateSink = std::function<void(std::string_view deflated, std::uint64_t content_bytes)>;

/// Makes one raw deflate stream of `content` on `jobs` threads. The bytes do not depend on `jobs`.
ContentSums deflate(const ByteSource& content, const DeflateSink& sink, unsigned jobs,
                    int level = adaptive_compression);
/// One piece of a stream. It refers to nothing before it, and ends on a byte boundary.
std::string deflate_part(std::string_view content, bool last);
/// A deflate stream with the header and checksum of RFC 1950. It reads each byte once, in order.
void compress_with_zlib(const ByteSource& content, const std::function<void(std::string_view)>& write);
/// Changes whenever `deflate` may give other bytes for the same content.
std::string deflate_version();

std::uint32_t crc32(std::uint32_t so_far, std::string_view bytes);

}  // namespace wheelsmith::sys
