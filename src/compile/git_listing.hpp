#pragma once

#include <set>
#include <string>

#include "sys/path.hpp"

namespace wheelsmith::compile {

/// What git says of a checkout. Paths are relative to its top, without a final slash.
struct GitListing {
  std::set<std::string> tracked;  ///< Files, and the folders that lead to them.
  std::set<std::string> modified;
  std::set<std::string> ignored;  ///< A folder stands for all that is in it.

  /// Empty unless the folder is the top of a checkout and git is on PATH. It changes nothing in the folder.
  static GitListing of(const fs::path& folder);
};

}  // namespace wheelsmith::compile
