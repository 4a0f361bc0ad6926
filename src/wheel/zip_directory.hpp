#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/lists.hpp"
#include "base/sparse.hpp"

namespace wheelsmith::wheel {

constexpr std::uint16_t method_stored = 0;
constexpr std::uint16_t method_deflated = 8;

/// A time in the MS-DOS format that zip files use.
struct ZipTime {
  std::uint16_t time = 0;
  std::uint16_t date = 0x21;  ///< 1980-01-01, the earliest.

  static ZipTime from_unix(std::int64_t seconds);
};

/// One member, as the central directory describes it.
struct ZipEntry {
  std::string name;
  std::uint16_t method = method_stored;
  std::uint32_t crc32 = 0;
  std::uint64_t size = 0;
  std::uint64_t compressed_size = 0;
  std::uint32_t mode = 0;  ///< Unix type and permissions; 0 if made elsewhere.
  ZipTime modified;
  bool encrypted = false;
  bool has_descriptor = false;
  bool has_comment = false;
  std::uint64_t header_offset = 0;
  std::uint64_t data_offset = 0;
  /// Ways in which two readers could take this entry differently, such as a local header with another size.
  Sparse<Strings> ambiguities;

  bool is_folder() const { return name.ends_with('/'); }
  bool is_executable() const { return (mode & 0111U) != 0; }
};

struct ZipDirectory {
  std::vector<ZipEntry> entries;
  std::uint64_t bytes_before = 0;   ///< Stray bytes before the first member.
  std::uint64_t bytes_between = 0;  ///< Stray bytes between the members.
  std::uint64_t bytes_after = 0;    ///< Stray bytes after the end record and its comment.

  /// Throws Error if the file is no zip archive, or if its members cannot be told apart.
  static ZipDirectory read(const ByteSource& archive);
};

/// Returns a member's content, which the archive must outlive. Throws Error for a compression that wheels do
/// not use.
std::unique_ptr<ByteSource> open_entry(const ByteSource& archive, const ZipEntry& entry);

}  // namespace wheelsmith::wheel
