#include "toolchain/package_store.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "sys/deflate.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::toolchain {
namespace {

fs::path folder_for(const std::string& sha256, const store::Cache& cache) {
  return cache.place("packages/" + sha256);
}

fs::path lock_of(const fs::path& folder) { return folder.native() + ".lock"; }

bool holds_its_wheel(const fs::path& folder) {
  const std::string mark = sys::change_mark(folder / "wheel");
  if (mark.empty()) return false;
  if (!sys::is_file(folder / "wheel.mark") || sys::read_file(folder / "wheel.mark") != mark) {
    if (sys::sha256_of_file(folder / "wheel") != folder.filename()) return false;
  }
  // Writing it each time also tells `cache prune` that the wheel is in use.
  sys::write_file(folder / "wheel.mark", mark);
  return true;
}

fs::perms permissions_of(const wheel::ZipEntry& entry) {
  return static_cast<fs::perms>(entry.is_executable() || matches("*.data/scripts/*", entry.name) ? 0755
                                                                                                 : 0644);
}

bool is_right(const StoredFiles::File& file) {
  if (!sys::is_file(file.path) || fs::status(file.path).permissions() != permissions_of(file)) return false;
  const sys::File content = sys::File::open(file.path);
  std::uint32_t crc32 = 0;
  content.stream([&](std::string_view block) { crc32 = sys::crc32(crc32, block); });
  return content.size() == file.size && crc32 == file.crc32;
}

/// As a new file, since whoever spoiled the old one may still hold it.
void unpack(const sys::File& archive, const StoredFiles::File& file) {
  fs::remove(file.path);
  sys::File content = sys::File::open_to_append(file.path);
  std::uint32_t crc32 = 0;
  open_entry(archive, file)->stream([&](std::string_view block) {
    content.append(block);
    crc32 = sys::crc32(crc32, block);
  });
  if (crc32 != file.crc32) fail("{} does not match its CRC", file.name);
  fs::permissions(file.path, permissions_of(file));
}

/// A file that somebody else has changed meanwhile keeps its old mark, and so is checked next time.
template <class Change>
void keeping_mark(StoredFiles::File& file, const Change& change) {
  const bool was_current = sys::change_mark(file.path) == file.mark;
  change();
  if (was_current) file.mark = sys::change_mark(file.path);
}

}  // namespace

std::string stored_sha256(const fs::path& link) { return fs::read_symlink(link).parent_path().filename(); }

void move_to_store(const fs::path& wheel, const store::Cache& cache) {
  const fs::path folder = folder_for(sys::sha256_of_file(wheel), cache);
  const sys::FileLock lock(lock_of(folder));
  if (!holds_its_wheel(folder)) {
    sys::make_folder(folder);
    fs::rename(wheel, folder / "wheel");
    sys::write_file(folder / "wheel.mark", sys::change_mark(folder / "wheel"));
  }
  fs::remove(wheel);
  fs::create_symlink((folder / "wheel").lexically_relative(wheel.parent_path()), wheel);
}

bool is_in_store(const fs::path& link, const store::Cache& cache) {
  return fs::is_symlink(link) && holds_its_wheel(folder_for(stored_sha256(link), cache));
}

StoredFiles::StoredFiles(const fs::path& wheel, const store::Cache& cache) try
    : folder_(folder_for(stored_sha256(wheel), cache)), lock_(lock_of(folder_)) {
  const sys::File archive = sys::File::open(wheel);
  const Strings marks =
      sys::is_file(folder_ / "marks") ? words(sys::read_file(folder_ / "marks")) : Strings();
  bool is_changed = false;
  for (wheel::ZipEntry& entry : wheel::ZipDirectory::read(archive).entries) {
    if (entry.is_folder()) continue;
    const size_t index = files_.size();
    File& file = files_.emplace_back(std::move(entry), folder_ / fmt("files/{}", index));
    file.mark = sys::change_mark(file.path);
    if (index < marks.size() && file.mark == marks[index]) continue;
    if (!is_right(file)) {
      unpack(archive, file);
      file.mark = sys::change_mark(file.path);
    }
    is_changed = true;
  }
  if (is_changed) save_marks();
} catch (const Error& error) {
  fail_because(error.cause(), "cannot unpack {}: {}", wheel.filename(), error.what());
}

void StoredFiles::link(File& file, const fs::path& destination) {
  // A build may be reading the old file, so its place is never empty.
  const fs::path passing = fs::exists(destination) ? destination.native() + ".new" : destination.native();
  keeping_mark(file, [&] {
    if (passing != destination) fs::remove(passing);
    std::error_code no_hard_links;
    fs::create_hard_link(file.path, passing, no_hard_links);
    if (no_hard_links) fs::copy_file(file.path, passing);
    if (passing != destination) fs::rename(passing, destination);
  });
}

void StoredFiles::unlink(File& file, const fs::path& destination) {
  std::error_code ignored;
  keeping_mark(file, [&] { fs::remove(destination, ignored); });
}

void StoredFiles::save_marks() const {
  sys::write_file(folder_ / "marks", join(mapped(files_, &File::mark), "\n"));
}

}  // namespace wheelsmith::toolchain
