#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "compile/git_listing.hpp"
#include "compile/local_tree.hpp"
#include "recipe/cell.hpp"
#include "store/cache.hpp"

namespace wheelsmith::compile {

/// Copies of the user's sources, each made once and kept for as long as this lives. The copy is what gets
/// hashed and built, so an edit during a run reaches none of its wheels. For any number of threads.
class Snapshots {
 public:
  struct Folder {
    LocalTree tree;
    LocalTree::Fingerprints fingerprints;
    GitHead head;
  };

  /// `avoid` has paths that are no part of a source folder even if they lie in it. The cache is one already.
  Snapshots(const store::Cache& cache, Paths avoid);
  Snapshots(const Snapshots&) = delete;
  Snapshots& operator=(const Snapshots&) = delete;
  ~Snapshots();

  const Paths& avoided() const { return avoid_; }
  const Folder& of_folder(const recipe::Source& source);
  fs::path of_file(const fs::path& file);

 private:
  fs::path new_place();

  store::Cache cache_;
  Paths avoid_;
  std::mutex mutex_;
  fs::path folder_;
  std::optional<sys::FileLock> lock_;
  std::map<Strings, Folder> folders_;
  std::map<fs::path, fs::path> files_;
};

}  // namespace wheelsmith::compile
