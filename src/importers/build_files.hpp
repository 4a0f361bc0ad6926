#pragma once

#include <functional>
#include <string>
#include <vector>

#include "importers/project_tree.hpp"

namespace wheelsmith::importers {

enum class BuildLanguage : std::uint8_t { Python, CMake, Meson };

/// Something that whoever starts a build can set.
struct BuildOption {
  enum class Kind : std::uint8_t { Variable, CMakeDefinition, MesonOption };

  Kind kind = Kind::Variable;
  std::string name;
  fs::path file;
  std::string default_value;
  /// The values that the build lists for it, or compares it with.
  Strings values;
  /// Whether CMake files test it without declaring it, as they often do with a name that is outdated.
  bool is_only_tested = false;
};

/// A package, language, library or program that a build file names.
struct Mention {
  BuildLanguage language = BuildLanguage::Python;
  std::string name;
  fs::path file;
  /// In CMake, the NAME of each `if(NAME)` around it.
  Strings conditions;
  /// Whether CMake's project() or enable_language() names it.
  bool is_language = false;
};

/// What the files that describe a project's build say. None of them is run.
struct BuildFiles {
  Paths files;
  /// These two are in the order of the files, the shallowest first.
  std::vector<BuildOption> options;
  std::vector<Mention> mentions;
  /// The top-level modules from outside the project that its build scripts cannot do without.
  Strings imports;
  /// The arguments of setup() that are spelt out, each as a list of strings.
  Value setup;
  /// Each names a file that could not be read, and why.
  Strings unread;

  /// `python` gives an interpreter, and is asked only if the project has a build script.
  static BuildFiles read(const ProjectTree& project, const std::function<fs::path()>& python);

  /// Each takes all of a project's files of that language, with their texts.
  void add_cmake(const std::vector<std::pair<fs::path, std::string>>& texts);
  void add_meson(const std::vector<std::pair<fs::path, std::string>>& texts);

  bool mention(BuildLanguage language, const Strings& globs) const;
};

}  // namespace wheelsmith::importers
