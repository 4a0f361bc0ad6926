#pragma once

#include <string>
#include <string_view>

#include "sys/path.hpp"

namespace wheelsmith::sys {

/// These follow links, and answer false for what cannot be reached.
bool is_file(const fs::path& path);
bool is_folder(const fs::path& path);

/// With its parents.
void make_folder(const fs::path& folder);
/// Removes a file or a whole folder, read-only parts included, if it is there.
void remove_tree(const fs::path& path);
/// Leaves an empty folder, whatever was there.
void reset_folder(const fs::path& folder);
/// Merges what is in one folder into another, replacing files of the same name.
void move_contents(const fs::path& from, const fs::path& to);
/// Sorted by name; empty if there is no such folder.
Paths list_folder(const fs::path& folder, std::string_view pattern = "*");
/// What a relative pattern such as "../share/*/LICENSE*" leads to from a folder; sorted.
Paths find_paths(const fs::path& folder, std::string_view pattern);
/// Every file at any depth, through links too; sorted. A file gives itself.
Paths files_under(const fs::path& path);

/// Absolute, without "." and "..", and without a final slash. Links stay as they are.
fs::path normal(const fs::path& path);
/// Where a link leads, whether or not anything is there yet. Any other path gives itself.
fs::path follow_links(fs::path path);
/// Whether `path` is `folder` or lies in it, once links are followed.
bool is_inside(const fs::path& path, const fs::path& folder);
/// Changes when the file may have: its size, inode and times, or empty if it is gone.
std::string change_mark(const fs::path& file);
/// Whether it changed so recently that another change could leave its mark as it is.
bool has_just_changed(const fs::path& file);
/// Sets its time to now, if that is allowed.
void mark_used(const fs::path& file);

}  // namespace wheelsmith::sys
