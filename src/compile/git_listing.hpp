#pragma once

#include <set>
#include <string>

#include "base/lists.hpp"
#include "sys/path.hpp"

namespace wheelsmith::compile {

/// What git says of a checkout. Paths are relative to its top, without a final slash.
struct GitListing {
  std::set<std::string> tracked;  ///< Files, and the folders that lead to them.
  std::set<std::string> modified;
  std::set<std::string> ignored;  ///< A folder stands for all that is in it.

  /// The tracked files that are at a path or below it.
  Strings files_at(const std::string& path) const;

  /// Empty unless the folder is the top of a checkout and git is on PATH. It changes nothing in the folder.
  static GitListing of(const fs::path& folder);
};

/// The commit that a folder of a checkout is at. Both are empty for a folder that git does not track.
struct GitHead {
  std::string commit;
  std::string edits;  ///< A fingerprint of the edits to the folder's tracked files, if there are any.

  static GitHead of(const fs::path& folder);
};

/// Whether the file is in a checkout that does not track it.
bool is_untracked(const fs::path& file);

/// The submodules at any depth below a folder, relative to it, that are not checked out at the commit which
/// the project records.
Strings unsettled_submodules(const fs::path& folder);

/// Keeps git from seeing these files as edited, in a copy of a checkout.
void assume_unchanged(const fs::path& copy, const Strings& files);

}  // namespace wheelsmith::compile
