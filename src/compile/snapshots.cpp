#include "compile/snapshots.hpp"

#include "base/format.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::compile {

Snapshots::Snapshots(const store::Cache& cache, Paths avoid) : cache_(cache), avoid_(std::move(avoid)) {
  // This run's output may be redirected to a file among the sources.
  append(avoid_, Paths{cache.root(), "/proc/self/fd/1", "/proc/self/fd/2"});
  append(avoid_, cache.reports());
}

Snapshots::~Snapshots() {
  std::error_code ignored;
  if (lock_) fs::remove_all(folder_, ignored);
}

fs::path Snapshots::new_place() {
  // The first folder that no other run holds, so that what a killed run left is used again.
  for (unsigned slot = 0; !lock_; ++slot) {
    folder_ = cache_.place(fmt("work/snapshot-for-wheelsmith-{}", slot));
    lock_ = sys::FileLock::try_to_take(folder_.native() + ".lock");
    if (lock_) sys::reset_folder(folder_);
  }
  fs::path place = folder_ / std::to_string(folders_.size() + files_.size());
  sys::remove_tree(place);
  return place;
}

const Snapshots::Folder& Snapshots::of_folder(const recipe::Source& source) {
  const std::scoped_lock lock(mutex_);
  Strings key = source.exclude;
  key.push_back(source.path);
  if (!folders_.contains(key)) {
    const LocalTree copy = LocalTree(source.path, source.exclude, avoid_).copy_to(new_place());
    folders_.emplace(
        key, Folder{.tree = copy, .fingerprints = copy.fingerprints(), .head = GitHead::of(source.path)});
  }
  return folders_.at(key);
}

fs::path Snapshots::of_file(const fs::path& file) {
  const std::scoped_lock lock(mutex_);
  if (!files_.contains(file)) {
    const fs::path copy = new_place() / file.filename();
    sys::copy_whole(file, copy);
    files_.emplace(file, copy);
  }
  return files_.at(file);
}

}  // namespace wheelsmith::compile
