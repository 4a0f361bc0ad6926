#include "sys/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/input_diagnostics.hpp"
#include "sys/folder.hpp"
#include "sys/interrupt.hpp"

namespace wheelsmith::sys {
namespace {

constexpr mode_t default_mode = 0666;

fs::path unused_name(const fs::path& folder) {
  static std::atomic<unsigned> count = 0;
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return folder / fmt(".wheelsmith-{}-{}-{}.part", getpid(), now, count++);
}

fs::perms permissions_of(const File& file) {
  struct stat status = {};
  if (fstat(file.descriptor(), &status) != 0) fail_with_errno("examine", file.path());
  return static_cast<fs::perms>(status.st_mode) & fs::perms::mask;
}

}  // namespace

void fail_with_errno(std::string_view action, const fs::path& path) {
  const int number = errno;
  fail_because(cause_of_errno(number), "cannot {} {}: {}", action, path,
               std::generic_category().message(number));
}

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

File::File(Descriptor descriptor, fs::path path)
    : descriptor_(std::move(descriptor)), path_(std::move(path)) {
  struct stat status = {};
  if (descriptor_.number() < 0 || fstat(descriptor_.number(), &status) != 0) fail_with_errno("open", path_);
  if (!S_ISREG(status.st_mode)) fail("cannot open {}: it is not a regular file", path_);
  size_ = static_cast<std::uint64_t>(status.st_size);
}

File File::open(const fs::path& path) {
  // Without O_NONBLOCK, a named pipe would hang here before it could be refused.
  return {Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)), path};
}

File File::open_to_append(const fs::path& path) {
  make_folder(path.parent_path());
  return {Descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, default_mode)), path};
}

File File::scratch(const fs::path& folder) {
  make_folder(folder);
  const fs::path where = folder.empty() ? "." : folder;
  Descriptor descriptor(::open(where.c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, default_mode));
  if (descriptor.number() >= 0) return {std::move(descriptor), where};
  // Network file systems have no O_TMPFILE.
  const fs::path name = unused_name(where);
  descriptor = Descriptor(::open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, default_mode));
  if (descriptor.number() < 0) fail_with_errno("write in", where);
  unlink(name.c_str());
  return {std::move(descriptor), where};
}

File File::duplicate() const { return {Descriptor(fcntl(descriptor(), F_DUPFD_CLOEXEC, 0)), path_}; }

void File::read_within_bounds(std::uint64_t offset, std::span<char> into) const {
  throw_if_interrupted();
  while (!into.empty()) {
    const ssize_t count = pread(descriptor(), into.data(), into.size(), static_cast<off_t>(offset));
    if (count < 0) fail_with_errno("read", path_);
    if (count == 0) fail("{} became shorter while it was being read", path_);
    into = into.subspan(static_cast<size_t>(count));
    offset += static_cast<size_t>(count);
  }
}

void File::write_at(std::uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) fail_with_errno("write to", path_);
    bytes.remove_prefix(static_cast<size_t>(count));
    offset += static_cast<size_t>(count);
  }
  size_ = std::max(size_, offset);
}

void File::clear() {
  if (ftruncate(descriptor(), 0) != 0) fail_with_errno("empty", path_);
  size_ = 0;
}

void File::add_permissions(fs::perms more) const {
  fchmod(descriptor(), static_cast<mode_t>(permissions_of(*this) | more));
}

void File::flush() const {
  if (fdatasync(descriptor()) != 0) fail_with_errno("write to", path_);
}

void File::publish(const fs::path& destination) const {
  // A link cannot replace a file, so the file gets a passing name first.
  const fs::path passing = unused_name(destination.parent_path());
  try {
    const std::string self = fmt("/proc/self/fd/{}", descriptor());
    if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, passing.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      File copy = open_to_append(passing);
      copy.add_permissions(permissions_of(*this));
      stream([&](std::string_view block) { copy.append(block); });
    }
    if (rename(passing.c_str(), destination.c_str()) != 0) fail_with_errno("write", destination);
  } catch (...) {
    unlink(passing.c_str());
    throw;
  }
}

FileLock::FileLock(const fs::path& path, Kind kind) : file_(File::open_to_append(path)) {
  // Polls, because a blocked flock would sleep through Ctrl-C.
  while (flock(file_.descriptor(), (kind == Kind::Shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) fail_with_errno("lock", path);
    if (kind == Kind::ExclusiveAtOnce) fail("{} is locked", path);
    throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

std::optional<FileLock> FileLock::try_to_take(const fs::path& path) {
  File file = File::open_to_append(path);
  if (flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0) return FileLock(std::move(file));
  if (errno != EWOULDBLOCK) fail_with_errno("lock", path);
  return std::nullopt;
}

bool FileLock::is_in_place() const {
  struct stat held = {};
  struct stat named = {};
  return fstat(file_.descriptor(), &held) == 0 && stat(file_.path().c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

TransientLock::TransientLock(fs::path path) : path_(std::move(path)), lock_(path_) {
  // The last holder removed the file that this one waited for.
  while (!lock_.is_in_place()) lock_ = FileLock(path_);
}

TransientLock::~TransientLock() { unlink(path_.c_str()); }

std::string read_file(const fs::path& path) {
  const File file = File::open(path);
  return file.bytes(0, file.size());
}

std::string read_text(const fs::path& path) { return user_text(read_file(path), path.native()); }

void write_file(const fs::path& path, std::string_view content) {
  File file = File::scratch(path.parent_path());
  file.append(content);
  file.publish(path);
}

void copy_whole(const fs::path& from, const fs::path& to) {
  File copy = File::scratch(to.parent_path());
  File::open(from).stream([&](std::string_view block) { copy.append(block); });
  copy.publish(to);
}

}  // namespace wheelsmith::sys
