#include "sys/folder.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "base/calendar.hpp"
#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"

namespace wheelsmith::sys {
namespace {

void make_writable(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(path, ignored))) return;
  fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, ignored);
  for (const fs::path& child : list_folder(path)) make_writable(child);
}

}  // namespace

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

void make_folder(const fs::path& folder) {
  if (folder.empty() || is_folder(folder)) return;
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    fail_because(cause_of_errno(error.value()), "cannot make the folder {}: {}", folder, error.message());
}

void remove_tree(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  make_writable(path);
  fs::remove_all(path, error);
  if (error) fail("cannot remove {}: {}", path, error.message());
}

void reset_folder(const fs::path& folder) {
  remove_tree(folder);
  make_folder(folder);
}

void move_contents(const fs::path& from, const fs::path& to) {
  make_folder(to);
  for (const fs::path& child : list_folder(from)) {
    const fs::path target = to / child.filename();
    if (fs::is_directory(fs::symlink_status(child)) && fs::is_directory(fs::symlink_status(target))) {
      move_contents(child, target);
    } else {
      remove_tree(target);
      fs::rename(child, target);
    }
  }
}

Paths list_folder(const fs::path& folder, std::string_view pattern) {
  Paths found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (matches(pattern, entry.path().filename().native())) found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

Paths find_paths(const fs::path& folder, std::string_view pattern) {
  const auto [first, rest] = split_once(pattern, "/");
  Paths steps = {first == ".." ? folder.parent_path() : folder / first};
  std::error_code ignored;
  if (first.find_first_of("*?[") != std::string_view::npos) {
    steps = list_folder(folder, first);
  } else if (!fs::exists(fs::symlink_status(steps.front(), ignored))) {
    return {};
  }
  Paths found;
  for (const fs::path& step : steps) append(found, rest.empty() ? Paths{step} : find_paths(step, rest));
  return found;
}

Paths files_under(const fs::path& path) {
  if (is_file(path)) return {path};
  Paths files;
  for (const fs::path& child : list_folder(path)) {
    // A link to a folder further up would lead round and round.
    if (!is_folder(child) || !is_inside(path, child)) append(files, files_under(child));
  }
  return files;
}

fs::path normal(const fs::path& path) {
  const fs::path result = fs::absolute(path.empty() ? "." : path).lexically_normal();
  return result.has_filename() ? result : result.parent_path();
}

fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code ignored;
  for (int followed = 0; fs::is_symlink(path, ignored); ++followed) {
    if (followed == most_links) fail("{}: the links go round in a circle", path);
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  std::error_code error;
  const fs::path relative = fs::relative(path, folder, error);
  return !error && !relative.empty() && *relative.begin() != "..";
}

void mark_used(const fs::path& file) {
  std::error_code ignored;
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
}

std::string change_mark(const fs::path& file) {
  struct stat status = {};
  if (stat(file.c_str(), &status) != 0) return "";
  return fmt("{}-{}-{}.{}-{}.{}", status.st_size, status.st_ino, status.st_mtim.tv_sec,
             status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

bool has_just_changed(const fs::path& file) {
  // Some file systems keep times in whole seconds.
  struct stat status = {};
  return stat(file.c_str(), &status) == 0 && status.st_ctim.tv_sec + 1 >= seconds_now();
}

}  // namespace wheelsmith::sys
