#pragma once

#include <string>
#include <vector>

#include "base/lists.hpp"
#include "sys/path.hpp"

namespace wheelsmith::compile {

/// The files of a source folder, without caches, virtual environments and the leavings of earlier builds.
/// The folder is only ever read.
class LocalTree {
 public:
  /// `exclude` has globs for paths relative to the root; `avoid` has absolute paths, such as the output
  /// folder.
  LocalTree(fs::path root, const Strings& exclude, const Paths& avoid);

  /// Changes with any name, content or execute bit.
  std::string fingerprint() const;
  void copy_to(const fs::path& folder) const;

 private:
  struct Entry {
    enum class Kind : std::uint8_t { Folder, File, Link };
    Kind kind;
    fs::path path;  ///< Relative to the root.
  };

  void scan(const fs::path& folder, const Strings& exclude, const Paths& avoid);

  fs::path root_;
  std::vector<Entry> entries_;
};

}  // namespace wheelsmith::compile
