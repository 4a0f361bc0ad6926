#pragma once

#include <map>

#include "base/value.hpp"
#include "recipe/step_rules.hpp"

namespace wheelsmith::store {

/// What a wheel or a source distribution was made from and with.
struct Provenance {
  struct Source {
    std::string into;
    std::string commit;  ///< Of a git source, or of the checkout that a folder is in.
    std::string edits;   ///< A fingerprint of that checkout's edits to tracked files.
    /// A folder has these two fingerprints. The first also covers .git and what git ignores.
    std::string folder_fingerprint;
    std::string content;
    /// Short hashes of the folder's files that the commit does not have as they are.
    std::map<std::string, std::string> uncommitted;
    /// An archive or another file has these three.
    std::string file;
    std::string sha256;
    bool unpack = false;

    bool operator==(const Source&) const = default;
  };
  struct Patch {
    std::string file;
    std::string sha256;

    bool operator==(const Patch&) const = default;
  };
  struct Tool {
    std::string name;
    std::string version;
    std::string origin;
  };

  std::vector<Source> sources;  ///< Empty if nothing is known.
  std::vector<Patch> patches;
  std::map<std::string, std::string> recipe_files;  ///< Hashes, by the path from the recipe.
  /// A fingerprint of what the recipe says of sources, for all of its cells. Where it is equal, two cells
  /// differ by the recipe's own conditions.
  std::string source_rules;
  recipe::StepRules steps;
  /// A fingerprint of the recipe's suite as the sources had it, by its path among them.
  std::map<std::string, std::string> suites;

  std::vector<Tool> tools;
  Strings build_packages;  ///< "NAME==VERSION"
  Value container;
  Value with;
  bool edited_in_a_shell = false;
  std::string proved_by;  ///< The wheel that was built from a source distribution.

  /// Returns what shows the two to be of different states, such as "the patch a.patch", or nothing.
  std::string difference_from(const Provenance& other) const;
  /// Whether `difference_from` gives the same for both, whatever they are compared with.
  bool has_same_sources(const Provenance& other) const;
  /// Returns the version of a tool such as "nvcc", or nothing.
  std::string version_of(std::string_view tool) const;
};

}  // namespace wheelsmith::store
