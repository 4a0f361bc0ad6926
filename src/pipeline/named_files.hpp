#pragma once

#include "base/value.hpp"
#include "sys/path.hpp"

// A recipe's commands read files that are not among the sources. These find them, so that "unchanged" covers
// them.
namespace wheelsmith::pipeline {

/// The file or folder that a text starts with: its longest start that exists, and ends where a path could.
fs::path path_at_start(const std::string& text);

/// For the {{recipe_dir}} references, a table of each path, as seen from `recipe_folder`, and a hash of its
/// content.
Value hashes_of_references(const Strings& references, const fs::path& recipe_folder, const Paths& avoid);

/// The files that commands name by an absolute path, as they were when this was made.
class NamedFiles {
 public:
  explicit NamedFiles(const Strings& commands);
  /// Those that have not changed since. The others are what the commands write, such as a log.
  Strings inputs() const;

 private:
  Paths files_;
  Strings marks_;
};

}  // namespace wheelsmith::pipeline
