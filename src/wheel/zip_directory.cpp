#include "wheel/zip_directory.hpp"

// A zip archive describes each member twice: in a local header before its data, and in the central directory
// at the end. pip trusts the directory, and streaming readers such as uv the local headers. So both are read
// here, and every difference is kept.

#include "base/calendar.hpp"
#include "base/error.hpp"
#include "base/input_diagnostics.hpp"
#include "base/limits.hpp"
#include "base/wording.hpp"
#include "sys/inflate.hpp"

namespace wheelsmith::wheel {
namespace {

constexpr std::string_view local_magic = "PK\3\4";
constexpr std::string_view central_magic = "PK\1\2";
constexpr std::string_view end_magic = "PK\5\6";
constexpr std::string_view end64_magic = "PK\6\6";
constexpr std::string_view locator_magic = "PK\6\7";
constexpr std::string_view descriptor_magic = "PK\7\x08";
constexpr size_t local_size = 30;
constexpr size_t end_size = 22;
constexpr size_t end64_size = 56;
constexpr size_t locator_size = 20;
constexpr std::uint64_t see_zip64 = 0xFFFFFFFF;
constexpr std::uint16_t flag_encrypted = 1;
constexpr std::uint16_t flag_descriptor = 8;

constexpr std::uint64_t largest_directory = 256 * mebibyte;

struct EndRecord {
  std::uint64_t start = 0;  ///< Of the zip64 record, if there is one.
  std::uint64_t end = 0;
  std::uint64_t count = 0;
  std::uint64_t directory_size = 0;
  std::uint64_t directory_offset = 0;
};

std::string what_it_is_instead(const ByteSource& file) {
  if (file.size() == 0) return "the file is empty";
  if (file.starts_with(local_magic)) return "the zip directory at the end is missing: the file is cut short";
  const std::string other = placeholder_in(file);
  return fmt("this is {}not a zip archive", other.empty() ? "" : other + ", ");
}

EndRecord read_end_record(const ByteSource& archive) {
  const std::uint64_t tail_start =
      archive.size() - std::min<std::uint64_t>(archive.size(), end_size + 0xFFFF);
  const std::string tail = archive.bytes(tail_start, archive.size() - tail_start);
  const size_t found =
      tail.size() < end_size ? std::string::npos : tail.rfind(end_magic, tail.size() - end_size);
  if (found == std::string::npos) fail("{}", what_it_is_instead(archive));
  ByteReader in(std::string_view(tail).substr(found));
  in.skip(10);
  EndRecord record = {.start = tail_start + found,
                      .count = in.u16(),
                      .directory_size = in.u32(),
                      .directory_offset = in.u32()};
  record.end = record.start + end_size + in.u16();
  if (record.end > archive.size()) fail("the archive's comment is cut short");

  if (record.start < locator_size + end64_size ||
      archive.bytes(record.start - locator_size, 4) != locator_magic)
    return record;
  record.start -= locator_size + end64_size;
  const std::string wide = archive.bytes(record.start, end64_size);
  in = ByteReader(wide);
  if (in.take(4) != end64_magic) fail("the zip64 end record is missing");
  in.skip(28);
  record.count = in.u64();
  record.directory_size = in.u64();
  record.directory_offset = in.u64();
  return record;
}

/// Fills in those fields that say "see the zip64 extra field". Returns whether there is one.
bool read_extra_fields(std::string_view extra, const std::vector<std::uint64_t*>& fields,
                       Sparse<Strings>& ambiguities) {
  bool seen = false;
  for (ByteReader in(extra); in.remaining() >= 4;) {
    const std::uint16_t id = in.u16();
    const std::uint16_t length = in.u16();
    if (length > in.remaining()) {
      ambiguities.push_back("an extra field is cut short");
      break;
    }
    ByteReader values(in.take(length));
    if (id != 1) continue;
    if (std::exchange(seen, true)) ambiguities.push_back("it has two zip64 extra fields");
    for (std::uint64_t* field : fields) {
      if (*field == see_zip64) *field = values.u64();
    }
  }
  return seen;
}

ZipEntry read_central_header(ByteReader& in) {
  if (in.take(4) != central_magic) fail("the zip directory is damaged");
  ZipEntry entry;
  const bool from_unix = in.u16() >> 8U == 3;
  in.skip(2);
  const std::uint16_t flags = in.u16();
  entry.encrypted = (flags & flag_encrypted) != 0;
  entry.method = in.u16();
  entry.modified = {.time = in.u16(), .date = in.u16()};
  entry.crc32 = in.u32();
  entry.compressed_size = in.u32();
  entry.size = in.u32();
  const std::uint16_t name_length = in.u16();
  const std::uint16_t extra_length = in.u16();
  const std::uint16_t comment_length = in.u16();
  in.skip(4);
  const std::uint32_t attributes = in.u32();
  entry.mode = from_unix ? attributes >> 16U : 0;
  entry.header_offset = in.u32();
  entry.name = in.take(name_length);
  read_extra_fields(in.take(extra_length), {&entry.size, &entry.compressed_size, &entry.header_offset},
                    entry.ambiguities);
  entry.has_comment = !in.take(comment_length).empty();
  return entry;
}

/// Compares the local header with the entry, and returns the offset at which the member ends.
std::uint64_t read_local_header(const ByteSource& archive, ZipEntry& entry) {
  if (!archive.holds(entry.header_offset, local_size)) fail("{} starts past the end of the file", entry.name);
  const std::string header = archive.bytes(entry.header_offset, local_size);
  ByteReader in(header);
  if (in.take(4) != local_magic) fail("{} is not where the zip directory says", entry.name);
  in.skip(2);
  entry.has_descriptor = (in.u16() & flag_descriptor) != 0;
  ZipEntry local = {.method = in.u16()};
  in.skip(4);
  local.crc32 = in.u32();
  local.compressed_size = in.u32();
  local.size = in.u32();
  const std::uint16_t name_length = in.u16();
  const std::string rest = archive.bytes(entry.header_offset + local_size, name_length + in.u16());
  const bool wide = read_extra_fields(std::string_view(rest).substr(name_length),
                                      {&local.size, &local.compressed_size}, entry.ambiguities);
  entry.data_offset = entry.header_offset + local_size + rest.size();
  if (!archive.holds(entry.data_offset, entry.compressed_size))
    fail("{} reaches past the end of the file", entry.name);

  std::uint64_t end = entry.data_offset + entry.compressed_size;
  if (entry.has_descriptor) {
    const size_t width = wide || std::max(entry.size, entry.compressed_size) >= see_zip64 ? 8 : 4;
    if (archive.bytes(end, 4) == descriptor_magic) end += 4;
    const std::string descriptor = archive.bytes(end, 4 + (2 * width));
    in = ByteReader(descriptor);
    local.crc32 = in.u32();
    local.compressed_size = in.number(width);
    local.size = in.number(width);
    end += descriptor.size();
  }
  const auto compare = [&](std::string_view what, const auto& there, const auto& here) {
    if (there != here)
      entry.ambiguities.push_back(
          fmt("its {} is {} in the local header but {} in the directory", what, there, here));
  };
  compare("name", rest.substr(0, name_length), entry.name);
  compare("method", local.method, entry.method);
  compare("CRC", local.crc32, entry.crc32);
  compare("size", local.size, entry.size);
  compare("compressed size", local.compressed_size, entry.compressed_size);
  return end;
}

}  // namespace

ZipTime ZipTime::from_unix(std::int64_t seconds) {
  constexpr std::int64_t year_2108 = 4'354'819'200;
  const std::tm parts = parts_of(std::clamp(seconds, start_of_1980, year_2108 - 1));
  return {
      .time = static_cast<std::uint16_t>((parts.tm_hour * 2048) + (parts.tm_min * 32) + (parts.tm_sec / 2)),
      .date = static_cast<std::uint16_t>(((parts.tm_year - 80) * 512) + ((parts.tm_mon + 1) * 32) +
                                         parts.tm_mday)};
}

ZipDirectory ZipDirectory::read(const ByteSource& archive) {
  const EndRecord end = read_end_record(archive);
  if (end.count > limits::members)
    fail("it has {} members, over the limit of {}", end.count, limits::members);
  if (end.directory_size > largest_directory && end.directory_size <= end.start)
    fail("its zip directory is over the limit of {}", human_size(largest_directory));
  if (end.directory_size > end.start || end.directory_offset > end.start - end.directory_size) {
    fail("the zip directory is not where the end record says");
  }
  const std::uint64_t directory_start = end.start - end.directory_size;
  const std::uint64_t shift =
      directory_start - end.directory_offset;  // Something was put before the archive.
  ZipDirectory directory = {.bytes_after = archive.size() - end.end};
  const std::string headers = archive.bytes(directory_start, end.directory_size);
  limits::Tally tally(archive.size());
  directory.entries.reserve(std::min(end.count, end.directory_size / local_size));
  for (ByteReader in(headers); in.remaining() > 0 && directory.entries.size() <= end.count;) {
    directory.entries.push_back(read_central_header(in));
    directory.entries.back().header_offset += shift;
    tally.add(directory.entries.back().name, directory.entries.back().size);
  }
  if (directory.entries.size() != end.count)
    fail("the zip directory does not have the {} members that it promises", end.count);

  std::vector<ZipEntry*> in_file_order;
  in_file_order.reserve(directory.entries.size());
  for (ZipEntry& entry : directory.entries) in_file_order.push_back(&entry);
  std::ranges::sort(in_file_order, {}, &ZipEntry::header_offset);
  std::uint64_t position = directory.bytes_before =
      in_file_order.empty() ? directory_start : in_file_order[0]->header_offset;
  for (ZipEntry* entry : in_file_order) {
    if (entry->header_offset < position) fail("{} overlaps the member before it", entry->name);
    directory.bytes_between += entry->header_offset - position;
    position = read_local_header(archive, *entry);
  }
  if (position > directory_start) fail("the last member overlaps the zip directory");
  directory.bytes_between += directory_start - position;
  return directory;
}

std::unique_ptr<ByteSource> open_entry(const ByteSource& archive, const ZipEntry& entry) {
  const Slice data(archive, entry.data_offset, entry.compressed_size);
  if (entry.encrypted) fail("it is encrypted");
  if (entry.method == method_deflated) return std::make_unique<sys::InflatedSource>(data, entry.size);
  if (entry.method != method_stored)
    fail("it uses compression method {}; installers agree only on store and deflate", entry.method);
  if (entry.size != entry.compressed_size) fail("it is stored, yet has two different sizes");
  return std::make_unique<Slice>(data);
}

}  // namespace wheelsmith::wheel
