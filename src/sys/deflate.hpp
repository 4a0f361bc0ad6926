#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "sys/file.hpp"

namespace wheelsmith::sys {

/// What a zip entry and RECORD need to know of some content.
struct ContentSums {
  std::uint64_t size = 0;
  std::uint32_t crc32 = 0;
  std::string sha256;  ///< Raw bytes.
};

constexpr int default_compression = 5;

/// Appends `content` to `out` as one raw deflate stream, compressing on `jobs` threads. The bytes do not
/// depend on `jobs`. `level` is zlib's, 0 to 9.
ContentSums deflate(const ByteSource& content, File& out, unsigned jobs, int level = default_compression);

std::uint32_t crc32(std::uint32_t so_far, std::string_view bytes);

}  // namespace wheelsmith::sys
