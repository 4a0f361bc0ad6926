#pragma once

#include <functional>
#include <string>

#include "base/lists.hpp"
#include "sys/file.hpp"
#include "sys/path.hpp"

namespace wheelsmith::store {

/// The folder of everything that can be made again. Any number of processes may share it.
class Cache {
 public:
  Cache(fs::path root, std::uint64_t packed_limit) : root_(std::move(root)), packed_limit_(packed_limit) {}
  /// $WHEELSMITH_CACHE, or else wheelsmith in $XDG_CACHE_HOME or ~/.cache. Nothing is made yet.
  /// If that folder cannot be written, it is one of the user's own among the temporary files.
  static Cache from_environment();

  const fs::path& root() const { return root_; }
  /// The most bytes that packed libraries may take: $WHEELSMITH_CACHE_LIMIT, or else 10 GB.
  std::uint64_t packed_limit() const { return packed_limit_; }

  /// Keeps the entries from being pruned for as long as the result lives, and unpacks the shipped files.
  sys::FileLock hold() const;
  /// The opposite: throws Error if anyone holds the cache.
  sys::FileLock claim() const;

  /// The path for an entry that is about to be made, such as "work/test-1a2b". This notes the entry as
  /// wheelsmith's own, and no others are ever deleted, since the cache may be in a folder with other uses.
  fs::path place(const std::string& entry) const;
  /// The entries that were noted in a section, or else in all. Some may not exist.
  Strings own_entries(const std::string& section = "") const;
  /// Removes an entry, with its marks and its note.
  void remove(const std::string& entry) const;

  /// Whether `ensure` has finished an entry, such as "conda/python-1a2b".
  bool has(const std::string& entry) const;
  /// The entry's folder. If it is not finished, `fill` is called on its path, which does not exist yet.
  /// One caller fills while the others wait, and a failed or killed attempt never counts.
  fs::path ensure(const std::string& entry, const std::function<void(const fs::path&)>& fill) const;

  /// Like `ensure`, but the entry is also filled again if one of its files is gone or has changed.
  fs::path ensure_intact(const std::string& entry, const std::function<void(const fs::path&)>& fill) const;

  /// Changes with the name, content or absence of any of the files. They are read again only if their size,
  /// inode or times have changed.
  std::string fingerprint_of(const Paths& files) const;

  /// The same without the names, so that it is equal for copies of the files.
  std::string fingerprint_of_contents(const Paths& files) const;

  /// Remembers a report that was written, so that a build does not take it for a source.
  void note_report(const fs::path& file) const;
  /// Those that are still as they were written.
  Paths reports() const;

  /// Where the files built into the binary are while the cache is held.
  fs::path shipped_root() const;

  /// Returns a fingerprint of a recipe's path. A shipped recipe keeps it from release to release.
  std::string id_of_recipe(const fs::path& file) const;
  /// A file's content; for one of those, even if they are not unpacked.
  std::string read(const fs::path& file) const;

 private:
  fs::path root_;
  std::uint64_t packed_limit_;
};

}  // namespace wheelsmith::store
