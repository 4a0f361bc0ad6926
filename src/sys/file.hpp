#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "sys/path.hpp"

// Every failure here throws an Error that names the file and the system's reason.
namespace wheelsmith::sys {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();
  int number() const { return number_; }

 private:
  int number_;
};

/// An open regular file. Any number of threads may read it at once.
class File : public ByteSource {
 public:
  static File open(const fs::path& path);
  /// For reading and writing. Makes the file and its folder if need be, and keeps what the file holds.
  static File open_to_append(const fs::path& path);
  /// A file in `folder` that has no name, and so vanishes however the process ends.
  static File scratch(const fs::path& folder);

  /// The same open file, which then stays readable whatever becomes of its name.
  File duplicate() const;

  std::uint64_t size() const override { return size_; }
  const fs::path& path() const { return path_; }
  int descriptor() const { return descriptor_.number(); }

  void append(std::string_view bytes) { write_at(size_, bytes); }
  void write_at(std::uint64_t offset, std::string_view bytes);
  void clear();
  /// Does nothing on a file system that has no modes.
  void add_permissions(fs::perms more) const;
  /// Waits until the content is on the disk.
  void flush() const;
  /// Makes a scratch file appear, whole, at `destination`, in place of whatever was there.
  void publish(const fs::path& destination) const;

 private:
  File(Descriptor descriptor, fs::path path);
  void read_within_bounds(std::uint64_t offset, std::span<char> into) const override;

  Descriptor descriptor_;
  fs::path path_;
  std::uint64_t size_ = 0;
};

/// Holds a lock on a file, against other processes and other threads.
class FileLock {
 public:
  enum class Kind : std::uint8_t { Exclusive, Shared, ExclusiveAtOnce };

  /// Waits if need be; but for ExclusiveAtOnce it throws an Error instead.
  explicit FileLock(const fs::path& path, Kind kind = Kind::Exclusive);
  /// An exclusive lock, or nothing if another holds one.
  static std::optional<FileLock> try_to_take(const fs::path& path);
  /// Whether the locked file is still the one at its path.
  bool is_in_place() const;

 private:
  explicit FileLock(File file) : file_(std::move(file)) {}

  File file_;
};

/// An exclusive lock whose file is there only while it is held, for folders that belong to the user.
class TransientLock {
 public:
  explicit TransientLock(fs::path path);
  TransientLock(const TransientLock&) = delete;
  TransientLock& operator=(const TransientLock&) = delete;
  ~TransientLock();

 private:
  fs::path path_;
  FileLock lock_;
};

/// "cannot ACTION PATH: REASON", from errno.
[[noreturn]] void fail_with_errno(std::string_view action, const fs::path& path);

std::string read_file(const fs::path& path);
/// Reads a file that a user wrote, as user_text() gives it.
std::string read_text(const fs::path& path);
/// These two make missing folders, and the new file appears whole or not at all.
void write_file(const fs::path& path, std::string_view content);
void copy_whole(const fs::path& from, const fs::path& to);

}  // namespace wheelsmith::sys
