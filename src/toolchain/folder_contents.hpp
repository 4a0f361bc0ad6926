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
  /// Changes with the programs behind the compilers' wrappers.
  std::string compilers;

  /// Adds a compiler's wrapper as bin/NAME for each name. cached_compile.sh comes before the script.
  void add_compiler(const Strings& names, const std::string& script);
  /// Links each entry of a folder into `into`.
  void link_entries(const fs::path& folder, const fs::path& into);
  /// Makes room for a file at a path that leads through linked folders, by linking their entries instead.
  void open_up(const fs::path& path);

  /// Changes when any of the contents, or of `more`, does.
  std::string fingerprint(Strings more) const;
  void write(const fs::path& folder) const;
};

/// For a compiler's wrapper. Debug information would name the folder of the cell that first made an object.
constexpr std::string_view without_build_folder = "-fdebug-prefix-map=\"$PWD\"=.";

/// The arguments as one line for a shell.
std::string shell_line(const Strings& argv);

}  // namespace wheelsmith::toolchain
