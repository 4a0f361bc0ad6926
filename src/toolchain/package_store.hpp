#pragma once

#include "store/cache.hpp"
#include "wheel/zip_directory.hpp"

// The cache keeps each wheel of a dependency once, by its hash, and its files once beside it.
namespace wheelsmith::toolchain {

/// Moves a wheel that lies in the cache into the store, and leaves a symbolic link in its place.
void move_to_store(const fs::path& wheel, const store::Cache& cache);
/// The hash of the wheel that such a link was made for.
std::string stored_sha256(const fs::path& link);
/// Whether such a link still leads to the bytes that were stored.
bool is_in_store(const fs::path& link, const store::Cache& cache);

/// A stored wheel's files, locked for as long as this lives. Environments hold hard links to them, so a test
/// can write to them: each is checked when this is made, and unpacked again if it is not the wheel's.
class StoredFiles {
 public:
  StoredFiles(const fs::path& wheel, const store::Cache& cache);

  struct File : wheel::ZipEntry {
    fs::path path;
    std::string mark;  ///< Its change mark when it was last known to be right.
  };
  std::vector<File>& files() { return files_; }

  /// A link changes the file's mark. These two keep it current, and `save_marks` spares the next check.
  static void link(File& file, const fs::path& destination);
  static void unlink(File& file, const fs::path& destination);
  void save_marks() const;

 private:
  fs::path folder_;
  sys::FileLock lock_;
  std::vector<File> files_;
};

}  // namespace wheelsmith::toolchain
