#include "store/packed_cache.hpp"

// An entry is the deflate stream, then a trailer: size, CRC and SHA-256 of the content, and a CRC of the
// entry's key and all the bytes before it.

#include <algorithm>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::store {
namespace {

constexpr std::uint64_t trailer_size = 8 + 4 + 32 + 4;

std::string seal(const std::string& key, const ByteSource& bytes) {
  std::uint32_t crc = sys::crc32(0, key);
  bytes.stream([&](std::string_view block) { crc = sys::crc32(crc, block); });
  return encode_number(crc, 4);
}

std::optional<Packed> read_entry(const fs::path& path) {
  if (!sys::is_file(path)) return std::nullopt;
  const auto file = std::make_shared<const sys::File>(sys::File::open(path));
  if (file->size() < trailer_size) return std::nullopt;
  Packed packed = {.file = file, .compressed_size = file->size() - trailer_size};
  const std::string trailer = file->bytes(packed.compressed_size, trailer_size);
  ByteReader in(trailer);
  packed.sums = {.size = in.u64(), .crc32 = in.u32(), .sha256 = std::string(in.take(32))};
  if (in.take(4) != seal(path.filename(), Slice(*file, 0, file->size() - 4))) return std::nullopt;
  sys::mark_used(path);
  return packed;
}

}  // namespace

std::optional<Packed> PackedCache::get(const std::string& key,
                                       const std::function<sys::ContentSums(const Writer&)>& fill) const {
  const fs::path entry = root_ / "packed" / key;
  try {
    const bool was_there = sys::is_file(entry);
    if (auto packed = read_entry(entry)) return packed;
    const sys::FileLock lock(root_ / "locks" / key);
    if (auto packed = was_there ? std::nullopt : read_entry(entry)) return packed;

    const auto file = std::make_shared<sys::File>(sys::File::scratch(entry.parent_path()));
    std::uint32_t crc = sys::crc32(0, key);
    const Writer write = [&](std::string_view bytes) {
      file->append(bytes);
      crc = sys::crc32(crc, bytes);
    };
    Packed packed = {.file = file, .sums = fill(write)};
    packed.compressed_size = file->size();
    write(encode_number(packed.sums.size, 8) + encode_number(packed.sums.crc32, 4) + packed.sums.sha256);
    file->append(encode_number(crc, 4));
    file->publish(entry);
    return packed;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void PackedCache::trim_to(std::uint64_t limit) const {
  std::error_code gone;  // Another run may be trimming too.
  auto entries = mapped(sys::list_folder(root_ / "packed", "[!.]*"), [&](const fs::path& entry) {
    return std::pair(fs::last_write_time(entry, gone), entry);
  });
  std::ranges::sort(entries, std::greater());
  std::uint64_t total = 0;
  for (const auto& [last_used, entry] : entries) {
    const std::uint64_t size = fs::file_size(entry, gone);
    if (gone || (total += size) <= limit) continue;
    fs::remove(entry, gone);
    fs::remove(root_ / "locks" / entry.filename(), gone);
  }
}

}  // namespace wheelsmith::store
