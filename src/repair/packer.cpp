#include "repair/packer.hpp"

// A cache entry is the deflate stream, then a trailer: size, CRC and SHA-256 of the content, and a CRC of all
// the bytes before it.

#include "base/error.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::repair {
namespace {

constexpr std::uint64_t trailer_size = 8 + 4 + 32 + 4;
/// Smaller content is compressed faster than a cache would be worth.
constexpr std::uint64_t smallest_cached = mebibyte / 4;

std::uint32_t crc32_of(const ByteSource& source) {
  std::uint32_t crc = 0;
  source.stream([&](std::string_view block) { crc = sys::crc32(crc, block); });
  return crc;
}

std::optional<Packed> read_entry(const fs::path& path) {
  if (!sys::is_file(path)) return std::nullopt;
  const auto file = std::make_shared<const sys::File>(sys::File::open(path));
  if (file->size() < trailer_size) return std::nullopt;
  Packed packed = {.file = file, .compressed_size = file->size() - trailer_size};
  const std::string trailer = file->bytes(packed.compressed_size, trailer_size);
  ByteReader in(trailer);
  packed.sums = {.size = in.u64(), .crc32 = in.u32(), .sha256 = std::string(in.take(32))};
  if (in.u32() != crc32_of(Slice(*file, 0, file->size() - 4))) return std::nullopt;
  return packed;
}

Packed append_deflated(const ByteSource& content, const std::shared_ptr<sys::File>& file, unsigned jobs) {
  Packed packed = {.file = file, .offset = file->size()};
  packed.sums = sys::deflate(content, *file, jobs);
  packed.compressed_size = file->size() - packed.offset;
  return packed;
}

}  // namespace

Packer::Packer(store::Cache cache, const fs::path& scratch_folder, unsigned jobs)
    : cache_(std::move(cache)),
      scratch_(std::make_shared<sys::File>(sys::File::scratch(scratch_folder))),
      jobs_(jobs) {}

Packed Packer::pack(const ByteSource& content) { return append_deflated(content, scratch_, jobs_); }

Packed Packer::pack_once(const std::string& key, const ByteSource& content,
                         const std::function<void()>& check) {
  const fs::path entry = cache_.root() / "packed" / key;
  std::optional<sys::FileLock> lock;
  try {
    if (content.size() >= smallest_cached) lock.emplace(cache_.root() / "locks" / key);
  } catch (const Error&) {
    lock.reset();  // A cache that cannot be written only costs time.
  }
  if (const auto cached = lock ? read_entry(entry) : std::nullopt) return *cached;
  check();
  if (!lock) return pack(content);

  const auto file = std::make_shared<sys::File>(sys::File::scratch(entry.parent_path()));
  Packed packed = append_deflated(content, file, jobs_);
  file->append(encode_number(packed.sums.size, 8) + encode_number(packed.sums.crc32, 4) + packed.sums.sha256);
  file->append(encode_number(crc32_of(*file), 4));
  file->publish(entry);
  return packed;
}

}  // namespace wheelsmith::repair
