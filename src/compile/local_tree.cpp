#include "compile/local_tree.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/interrupt.hpp"

namespace wheelsmith::compile {
namespace {

bool is_generated(const fs::path& folder) {
  const std::string name = folder.filename();
  const auto has = [&](std::string_view pattern) { return !sys::list_folder(folder, pattern).empty(); };
  if (name == "__pycache__" || name.ends_with(".egg-info")) return true;
  for (const char* mark : {"pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"}) {
    if (fs::exists(folder / mark)) return true;
  }
  // Some projects keep sources in build/, so the name alone is not enough.
  if (name.contains("build"))
    return has("CMakeCache.txt") || has("bdist.*") || has("lib.linux-*") || has("temp.linux-*");
  return (name == "dist" || name == "wheelhouse") && has("*.whl");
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

}  // namespace

LocalTree::LocalTree(fs::path root, const Strings& exclude, const Paths& avoid) : root_(std::move(root)) {
  scan("", exclude, avoid);
}

void LocalTree::scan(const fs::path& folder, const Strings& exclude, const Paths& avoid) {
  sys::throw_if_interrupted();
  for (const fs::path& full : sys::list_folder(root_ / folder)) {
    const fs::path path = folder / full.filename();
    if (matches_any(exclude, path.native()) || contains(avoid, full) || is_foreign_repository(full, root_))
      continue;
    if (contains(avoid, full.parent_path()) && matches_any({"*.whl", "*.whl.manifest.json"}, path.native()))
      continue;
    // A link that leaves the tree is copied as what it points to. As a link, a build could write through it.
    if (fs::is_symlink(full)) {
      const fs::path target = fs::read_symlink(full);
      const bool stays_inside = target.is_relative() && *(folder / target).lexically_normal().begin() != "..";
      if (stays_inside) entries_.push_back({.kind = Entry::Kind::Link, .path = path});
      if (stays_inside || sys::is_inside(root_ / folder, full)) continue;
    }
    if (sys::is_file(full)) entries_.push_back({.kind = Entry::Kind::File, .path = path});
    if (sys::is_folder(full) && !is_generated(full)) {
      entries_.push_back({.kind = Entry::Kind::Folder, .path = path});
      scan(path, exclude, avoid);
    }
  }
}

std::string LocalTree::fingerprint() const {
  Strings parts;
  for (const auto& [kind, path] : entries_) {
    if (is_git_housekeeping(path)) continue;
    parts.push_back(path);
    if (kind == Entry::Kind::Link) parts.push_back(fs::read_symlink(root_ / path));
    if (kind != Entry::Kind::File) continue;
    const bool executable =
        (fs::status(root_ / path).permissions() & fs::perms::owner_exec) != fs::perms::none;
    parts.push_back(sys::sha256_of_file(root_ / path) + (executable ? "x" : ""));
  }
  return sys::fingerprint(parts);
}

void LocalTree::copy_to(const fs::path& folder) const {
  sys::make_folder(folder);
  for (const auto& [kind, path] : entries_) {
    sys::throw_if_interrupted();
    const fs::path copy = folder / path;
    if (kind != Entry::Kind::Folder || fs::is_symlink(copy)) sys::remove_tree(copy);
    if (kind == Entry::Kind::Folder) {
      sys::make_folder(copy);
    } else if (kind == Entry::Kind::Link) {
      fs::copy_symlink(root_ / path, copy);
    } else {
      fs::copy_file(root_ / path, copy);
      fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
      // Makefiles in a source tree go by which file is newer.
      fs::last_write_time(copy, fs::last_write_time(root_ / path));
    }
  }
}

}  // namespace wheelsmith::compile
