#pragma once

#include <map>
#include <string>

#include "base/lists.hpp"
#include "sys/path.hpp"

namespace wheelsmith::toolchain {

/// What is to be in a folder of scripts and links, by relative path.
struct FolderContents {
  /// For sh, without the first line. $here is the folder.
  std::map<std::string, std::string> scripts;
  /// Whole files. Those that start with "#!" become executable.
  std::map<std::string, std::string> files;
  std::map<std::string, fs::path> links;

  /// Links each entry of a folder into `into`.
  void link_entries(const fs::path& folder, const fs::path& into);
  /// Makes room for a file at a path that leads through linked folders, by linking their entries instead.
  void open_up(const fs::path& path);

  /// Changes when any of the contents, or of `more`, does. It leaves out the cache's own path, because the
  /// folder's name reaches the compile cache's keys through the paths of headers.
  std::string fingerprint(Strings more, const fs::path& cache_root) const;
  void write(const fs::path& folder) const;
};

/// The arguments as one line for a shell.
std::string shell_line(const Strings& argv);

}  // namespace wheelsmith::toolchain
