#include "compile/local_tree.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "compile/git_listing.hpp"
#include "pep/wheel_name.hpp"
#include "store/manifest.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/interrupt.hpp"

namespace wheelsmith::compile {
namespace {

/// By the marks that tools leave in their folders. A name such as "build" proves nothing.
bool is_generated(const fs::path& folder) {
  const auto has = [&](const char* name) { return fs::exists(folder / name); };
  const auto has_folder = [&](std::string_view pattern) {
    return std::ranges::any_of(sys::list_folder(folder, pattern), sys::is_folder);
  };
  if (folder.filename() == "__pycache__" || has("pyvenv.cfg") || has("CACHEDIR.TAG") || has("conda-meta"))
    return true;
  // An unpacked source distribution needs its own list of files.
  if (folder.extension() == ".egg-info")
    return has("PKG-INFO") && !has("../PKG-INFO") && !has("../../PKG-INFO");
  if (has("CMakeCache.txt")) return has("CMakeFiles") && !has("CMakeLists.txt");
  const bool is_static_index = sys::is_file(folder / "index.json") &&
                               sys::read_file(folder / "index.json").contains("\"_wheelsmith\"");
  const bool is_beside_project = !has("__init__.py") && (has("../setup.py") || has("../pyproject.toml"));
  return is_static_index ||
         (is_beside_project &&
          (has_folder("bdist.linux-*") || has_folder("lib.linux-*-*") || has_folder("temp.linux-*-*")));
}

/// A wheel that has a manifest, and what a build keeps beside such wheels.
bool is_our_output(const fs::path& path) {
  const std::string name = path.filename();
  if (pep::is_distribution_file(name)) return sys::is_file(store::manifest_path(path));
  if (name == ".slurm") return sys::is_file(path / "lock");
  return matches_any({"*.whl.manifest.json", ".*.whl.lock", "*.tar.gz.manifest.json", ".*.tar.gz.lock",
                      ".wheelsmith-*.part", ".nightly.lock", "wheelsmith.lock"},
                     name);
}

/// In a git worktree or submodule, .git is a file that points to the repository, where a build could then
/// write.
bool is_foreign_repository(const fs::path& file, const fs::path& root) {
  if (file.filename() != ".git" || !sys::is_file(file)) return false;
  const fs::path target = trim(split_once(sys::read_file(file), "gitdir:").second);
  return target.is_absolute() || !sys::is_inside(file.parent_path() / target, root);
}

/// Backends read versions from .git, so it is copied. But git rewrites it for no reason, and only its
/// references say anything about the sources.
bool is_git_housekeeping(const std::string& path) {
  return path.starts_with(".git/") &&
         !matches_any({".git/HEAD", ".git/packed-refs", ".git/refs/heads/*", ".git/refs/tags/*"}, path);
}

bool is_git_object_store(const fs::path& path, const fs::path& full) {
  return path.native().starts_with(".git/") && path.filename() == "objects" && sys::is_folder(full / "pack");
}

std::map<std::string, std::string> short_hashes(const std::map<std::string, Strings>& files) {
  constexpr size_t most = 1000;
  std::map<std::string, Strings> groups;
  for (const auto& [path, parts] : files)
    append(groups[files.size() > most ? std::string(split_once(path, "/").first) : path], parts);
  std::map<std::string, std::string> hashes;
  for (const auto& [path, parts] : groups) hashes[path] = sys::fingerprint(parts).substr(0, 8);
  return hashes;
}

}  // namespace

class LocalTree::Scanner {
 public:
  Scanner(LocalTree& tree, const Strings& exclude, const Paths& avoid)
      : tree_(&tree), exclude_(&exclude), git_(GitListing::of(tree.root_)) {
    if (!git_.tracked.empty())
      tree.tracked_fingerprint_ = sys::fingerprint({git_.tracked.begin(), git_.tracked.end()});
    for (const fs::path& path : avoid) {
      std::error_code ignored;
      if (!path.empty()) avoid_.push_back(fs::weakly_canonical(sys::normal(path), ignored));
    }
  }

  struct Folder {
    fs::path path;       ///< Relative to the root.
    fs::path real_path;  ///< With links followed.
    Entry::Weight weight = Entry::Weight::Both;
    bool only_tracked = false;
  };

  void scan(const Folder& folder) {
    sys::throw_if_interrupted();
    for (const fs::path& full : sys::list_folder(tree_->root_ / folder.path)) {
      const fs::path path = folder.path / full.filename();
      if (matches_any(*exclude_, path.native())) {
        append(tree_->altered_, git_.files_at(path));
      } else if (!is_foreign_repository(full, tree_->root_)) {
        take(folder, full);
      }
    }
  }

 private:
  bool is_avoided(const fs::path& real_path, bool is_link, const Folder& parent) const {
    if (contains(avoid_, real_path)) return true;
    if (contains(avoid_, parent.real_path) && real_path.extension() == ".whl") return true;
    return is_link && std::ranges::any_of(avoid_, [&](const fs::path& avoided) {
             return sys::is_inside(real_path, avoided) && !sys::is_inside(tree_->root_, avoided);
           });
  }

  static std::optional<Entry::Kind> kind_of(const fs::path& path, const fs::path& full) {
    // A link that leaves the tree is copied as what it points to. As a link, a build could write through it.
    if (fs::is_symlink(full)) {
      const fs::path target = fs::read_symlink(full);
      if (target.is_relative() && *(path.parent_path() / target).lexically_normal().begin() != "..")
        return Entry::Kind::Link;
      if (sys::is_inside(full.parent_path(), full)) return std::nullopt;
    }
    if (sys::is_file(full)) return Entry::Kind::File;
    if (is_git_object_store(path, full)) return Entry::Kind::GitObjects;
    return sys::is_folder(full) ? std::optional(Entry::Kind::Folder) : std::nullopt;
  }

  void take(const Folder& parent, const fs::path& full) {
    std::error_code ignored;
    const bool is_link = fs::is_symlink(full);
    Folder inner = {
        .path = parent.path / full.filename(),
        .real_path = is_link ? fs::weakly_canonical(full, ignored) : parent.real_path / full.filename(),
        .weight = parent.weight};
    const fs::path& path = inner.path;
    const bool is_avoided_here = is_avoided(inner.real_path, is_link, parent);
    inner.only_tracked = parent.only_tracked || is_avoided_here || is_our_output(full) ||
                         (sys::is_folder(full) && is_generated(full));
    if (inner.only_tracked && !git_.tracked.contains(path)) return;
    if (path == ".git" || git_.ignored.contains(path)) inner.weight = Entry::Weight::Build;
    const bool is_unwatched = (is_avoided_here && sys::is_file(full)) || is_git_housekeeping(path);
    if (is_unwatched && git_.modified.contains(path)) tree_->edited_.push_back(path);
    const std::optional<Entry::Kind> kind = kind_of(path, full);
    if (is_link && kind != Entry::Kind::Link) append(tree_->altered_, git_.files_at(path));
    if (!kind) return;
    tree_->entries_.push_back({.kind = *kind,
                               .path = path,
                               .weight = is_unwatched ? Entry::Weight::Neither : inner.weight,
                               .is_committed = git_.tracked.contains(path) && !git_.modified.contains(path)});
    if (kind != Entry::Kind::Folder) return;
    const size_t count = tree_->entries_.size();
    scan(inner);
    // A folder that only held output would otherwise change the fingerprint.
    if (tree_->entries_.size() == count && !fs::is_empty(full))
      tree_->entries_.back().weight = Entry::Weight::Neither;
  }

  LocalTree* tree_;
  const Strings* exclude_;
  GitListing git_;
  Paths avoid_;
};

LocalTree::LocalTree(fs::path root, const Strings& exclude, const Paths& avoid)
    : root_(std::move(root)), original_root_(root_) {
  Scanner(*this, exclude, avoid).scan({.real_path = fs::canonical(root_)});
}

LocalTree::Fingerprints LocalTree::fingerprints() const {
  Strings of_build;
  Strings of_content;
  std::map<std::string, Strings> uncommitted;
  for (const auto& [kind, path, weight, is_committed] : entries_) {
    if (weight == Entry::Weight::Neither) continue;
    Strings parts = {path};
    if (kind == Entry::Kind::Link) parts.push_back(fs::read_symlink(root_ / path));
    if (kind == Entry::Kind::File) {
      const bool executable =
          (fs::status(root_ / path).permissions() & fs::perms::owner_exec) != fs::perms::none;
      parts.push_back(sys::sha256_of_file(root_ / path) + (executable ? "x" : ""));
    }
    append(of_build, parts);
    if (weight != Entry::Weight::Both || kind == Entry::Kind::Folder) continue;
    append(of_content, parts);
    if (!is_committed) uncommitted[path] = parts;
  }
  return {.of_build = sys::fingerprint(of_build),
          .of_content = sys::fingerprint(of_content),
          .of_git_index = tracked_fingerprint_ + join(edited_, " "),
          .of_uncommitted = short_hashes(uncommitted)};
}

LocalTree LocalTree::copy_to(const fs::path& folder) const {
  sys::make_folder(folder);
  for (const auto& [kind, path, weight, is_committed] : entries_) {
    sys::throw_if_interrupted();
    const fs::path copy = folder / path;
    if (kind != Entry::Kind::Folder || fs::is_symlink(copy)) sys::remove_tree(copy);
    if (kind == Entry::Kind::Folder) {
      sys::make_folder(copy);
    } else if (kind == Entry::Kind::GitObjects) {
      // The history may be gigabytes, and git can read it where it is.
      sys::write_file(copy / "info/alternates", sys::normal(original_root_ / path).native() + "\n");
    } else if (kind == Entry::Kind::Link) {
      fs::copy_symlink(root_ / path, copy);
    } else {
      fs::copy_file(root_ / path, copy);
      fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
      // Makefiles in a source tree go by which file is newer.
      fs::last_write_time(copy, fs::last_write_time(root_ / path));
    }
  }
  LocalTree copied = *this;
  copied.root_ = folder;
  assume_unchanged(folder, std::exchange(copied.altered_, {}));
  return copied;
}

}  // namespace wheelsmith::compile
