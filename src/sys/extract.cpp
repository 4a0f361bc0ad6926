#include "sys/extract.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <zlib-ng.h>

#include <clocale>
#include <memory>
#include <utility>

#include "base/error.hpp"
#include "base/input_diagnostics.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/interrupt.hpp"

namespace wheelsmith::sys {
namespace {

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

/// libarchive converts names to the thread's locale, and gives up on accents in the "C" one.
class Utf8Locale {
 public:
  Utf8Locale() : utf8_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), before_(uselocale(utf8_)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(before_);
    if (utf8_) freelocale(utf8_);
  }

 private:
  locale_t utf8_;
  locale_t before_;
};

void check(int status, const Archive& from) {
  if (status >= ARCHIVE_WARN) return;
  const char* reason = archive_error_string(from.get());
  fail("{}", reason ? reason : "the archive is damaged");
}

fs::path place_inside(const fs::path& folder, const char* name) {
  if (name[0] == '/' || contains(split(name, '/'), ".."))
    fail("the entry '{}' leads outside its folder", name);
  return folder / name;
}

template <class Visit>
void for_each_entry(const fs::path& file, const Visit& visit) {
  const Archive reader(archive_read_new(), archive_free);
  archive_read_support_filter_all(reader.get());
  archive_read_support_format_tar(reader.get());
  archive_read_support_format_zip(reader.get());
  archive_read_support_format_ar(reader.get());
  check(archive_read_open_filename(reader.get(), file.c_str(), 65536), reader);
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    check(status, reader);
    throw_if_interrupted();
    if (!archive_entry_pathname(entry)) fail("an entry has no readable name");
    visit(reader, entry);
  }
}

void require_whole_gzip(const fs::path& file) {
  const std::unique_ptr<gzFile_s, decltype(&zng_gzclose)> stream(zng_gzopen(file.c_str(), "rbe"),
                                                                 zng_gzclose);
  if (!stream) fail_with_errno("read", file);
  limits::Tally tally(fs::file_size(file));
  std::string block(mebibyte, '\0');
  for (int count = 0; (count = zng_gzread(stream.get(), block.data(), mebibyte)) > 0;) {
    throw_if_interrupted();
    tally.add("its content", static_cast<std::uint64_t>(count));
  }
  int status = Z_OK;
  zng_gzerror(stream.get(), &status);
  if (status != Z_OK) fail("it is {}", status == Z_BUF_ERROR ? "cut short" : "damaged");
}

void extract_entries(const fs::path& file, const fs::path& folder) {
  const Utf8Locale locale;
  // A pass of its own, so that nothing is written of an archive that is over a limit.
  limits::Tally tally(fs::file_size(file));
  for_each_entry(file, [&](const Archive&, archive_entry* entry) {
    tally.add(archive_entry_pathname(entry), static_cast<std::uint64_t>(archive_entry_size(entry)));
  });

  const Archive writer(archive_write_disk_new(), archive_free);
  archive_write_disk_set_options(
      writer.get(), ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_SECURE_NODOTDOT | ARCHIVE_EXTRACT_SECURE_SYMLINKS);
  for_each_entry(file, [&](const Archive& reader, archive_entry* entry) {
    if (const char* target = archive_entry_hardlink(entry)) {
      archive_entry_copy_hardlink(entry, place_inside(folder, target).c_str());
    } else if (!contains(std::array{AE_IFREG, AE_IFDIR, AE_IFLNK}, archive_entry_filetype(entry))) {
      return;  // Devices and pipes have no place in a source tree.
    }
    archive_entry_copy_pathname(entry, place_inside(folder, archive_entry_pathname(entry)).c_str());
    // Here a warning too means that the file was not written whole.
    if (archive_read_extract2(reader.get(), entry, writer.get()) != ARCHIVE_OK) check(ARCHIVE_FAILED, reader);
  });
  check(archive_write_close(writer.get()), writer);
}

}  // namespace

void extract(const fs::path& archive, const fs::path& folder, std::string_view shown_as) {
  make_folder(folder);
  try {
    if (const std::string other = placeholder_in(File::open(archive)); !other.empty())
      fail("it is {}", other);
    // libarchive refuses to write through any link, so the folder's own path must have none.
    extract_entries(archive, fs::canonical(folder));
  } catch (const Error& error) {
    fail("cannot unpack {}: {}", shown_as, error.what());
  }
}

void scan_tar_gz(const fs::path& archive,
                 const std::function<std::uint64_t(const ArchiveEntry&)>& bytes_wanted,
                 const std::function<void(const ArchiveEntry&, const std::string&)>& visit) {
  const File file = File::open(archive);
  if (const std::string other = placeholder_in(file); !other.empty()) fail("it is {}", other);
  if (!file.starts_with("\x1F\x8B")) fail("it is not compressed with gzip");
  // libarchive does not check gzip's CRC, and stops reading at the tar's last entry.
  require_whole_gzip(archive);
  const Utf8Locale locale;
  limits::Tally tally(file.size());
  for_each_entry(archive, [&](const Archive& reader, archive_entry* entry) {
    if ((archive_format(reader.get()) & ARCHIVE_FORMAT_BASE_MASK) != ARCHIVE_FORMAT_TAR)
      fail("it is not a tar archive");
    const ArchiveEntry seen = {.name = archive_entry_pathname(entry),
                               .size = static_cast<std::uint64_t>(archive_entry_size(entry))};
    tally.add(seen.name, seen.size);
    std::string content(std::min(seen.size, bytes_wanted(seen)), '\0');
    if (std::cmp_not_equal(archive_read_data(reader.get(), content.data(), content.size()), content.size()))
      check(ARCHIVE_FAILED, reader);
    visit(seen, content);
  });
}

void extract_contents(const fs::path& archive, const fs::path& folder, std::string_view shown_as) {
  const fs::path staging = folder / ".wheelsmith-unpacking";
  reset_folder(staging);
  extract(archive, staging, shown_as);
  const Paths top = list_folder(staging);
  move_contents(top.size() == 1 && fs::is_directory(fs::symlink_status(top[0])) ? top[0] : staging, folder);
  remove_tree(staging);
}

void normalise_tar_gz(const fs::path& file, std::int64_t time) {
  const Utf8Locale locale;
  const fs::path copy = file.native() + ".normal";
  const Archive reader(archive_read_new(), archive_free);
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_format_tar(reader.get());
  check(archive_read_open_filename(reader.get(), file.c_str(), mebibyte), reader);
  const Archive writer(archive_write_new(), archive_free);
  archive_write_add_filter_gzip(writer.get());
  archive_write_set_format_pax_restricted(writer.get());
  check(archive_write_set_options(writer.get(), "gzip:!timestamp"), writer);
  check(archive_write_open_filename(writer.get(), copy.c_str()), writer);
  std::string block(mebibyte, '\0');
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    check(status, reader);
    archive_entry_set_mtime(entry, time, 0);
    archive_entry_unset_atime(entry);
    archive_entry_unset_ctime(entry);
    archive_entry_set_uid(entry, 0);
    archive_entry_set_gid(entry, 0);
    archive_entry_set_uname(entry, "");
    archive_entry_set_gname(entry, "");
    check(archive_write_header(writer.get(), entry), writer);
    for (la_ssize_t count = 0; (count = archive_read_data(reader.get(), block.data(), block.size())) != 0;) {
      if (count < 0) check(ARCHIVE_FATAL, reader);
      if (archive_write_data(writer.get(), block.data(), static_cast<size_t>(count)) != count)
        check(ARCHIVE_FATAL, writer);
    }
  }
  check(archive_write_close(writer.get()), writer);
  fs::rename(copy, file);
}

}  // namespace wheelsmith::sys
