#include "store/packed_cache.hpp"

// An entry is the deflate stream, then a trailer: size, CRC and SHA-256 of the content, the SHA-256 of the
// entry's identity, and a CRC of all the bytes before it.

#include <algorithm>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::store {
namespace {

constexpr std::uint64_t trailer_size = 8 + 4 + 32 + 64 + 4;

std::string seal(const ByteSource& bytes) {
  std::uint32_t crc = 0;
  bytes.stream([&](std::string_view block) { crc = sys::crc32(crc, block); });
  return encode_number(crc, 4);
}

std::optional<Packed> read_entry(const fs::path& path, const std::function<std::string()>& identity) {
  if (!sys::is_file(path)) return std::nullopt;
  const auto file = std::make_shared<const sys::File>(sys::File::open(path));
  if (file->size() < trailer_size) return std::nullopt;
  Packed packed = {.file = file, .compressed_size = file->size() - trailer_size};
  const std::string trailer = file->bytes(packed.compressed_size, trailer_size);
  ByteReader in(trailer);
  packed.sums = {.size = in.u64(), .crc32 = in.u32(), .sha256 = std::string(in.take(32))};
  const std::string_view owner = in.take(64);
  if (in.take(4) != seal(Slice(*file, 0, file->size() - 4)) ||
      owner != sys::sha256_of(MemorySource(identity())))
    return std::nullopt;
  sys::mark_used(path);
  return packed;
}

}  // namespace

std::optional<Packed> PackedCache::get(const std::string& key, const std::function<std::string()>& identity,
                                       const std::function<sys::ContentSums(const Writer&)>& fill) const {
  try {
    const fs::path entry = cache_.place("packed/" + key);
    const bool was_there = sys::is_file(entry);
    if (auto packed = read_entry(entry, identity)) return packed;
    const sys::FileLock lock(cache_.root() / "locks" / key);
    if (auto packed = was_there ? std::nullopt : read_entry(entry, identity)) return packed;

    const auto file = std::make_shared<sys::File>(sys::File::scratch(entry.parent_path()));
    std::uint32_t crc = 0;
    const Writer write = [&](std::string_view bytes) {
      file->append(bytes);
      crc = sys::crc32(crc, bytes);
    };
    Packed packed = {.file = file, .sums = fill(write)};
    packed.compressed_size = file->size();
    write(encode_number(packed.sums.size, 8) + encode_number(packed.sums.crc32, 4) + packed.sums.sha256 +
          sys::sha256_of(MemorySource(identity())));
    file->append(encode_number(crc, 4));
    file->publish(entry);
    return packed;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void PackedCache::trim_to(std::uint64_t limit) const {
  std::error_code gone;  // Another run may be trimming too.
  auto entries = mapped(cache_.own_entries("packed"), [&](const std::string& name) {
    const fs::path entry = cache_.root() / name;
    return std::pair(fs::last_write_time(entry, gone), entry);
  });
  std::ranges::sort(entries, std::greater());
  std::uint64_t total = 0;
  for (const auto& [last_used, entry] : entries) {
    const std::uint64_t size = fs::file_size(entry, gone);
    if (gone) continue;
    total += size;
    if (total <= limit) continue;
    fs::remove(entry, gone);
    fs::remove(cache_.root() / "locks" / entry.filename(), gone);
  }
}

}  // namespace wheelsmith::store
