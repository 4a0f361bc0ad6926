#pragma once

#include <cstdint>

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
  /// All but those that have only grown since, which are taken for logs that the commands write.
  Paths inputs() const;
  /// Whether an input has changed since. The commands may then have read either content.
  bool were_edited() const;

 private:
  struct File {
    fs::path path;
    std::uint64_t size = 0;
    std::string sha256;

    bool is_unchanged() const;
    bool has_only_grown() const;
  };

  std::vector<File> files_;
};

}  // namespace wheelsmith::pipeline
