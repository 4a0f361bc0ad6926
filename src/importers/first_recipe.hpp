#pragma once

#include <functional>

#include "policy/policy.hpp"
#include "sys/path.hpp"

namespace wheelsmith::importers {

struct FirstRecipe {
  std::string text;
  Strings advice;
  Strings left_out;  ///< What [tool.cibuildwheel] says, and the recipe does not.
};

/// Where a project's files are.
struct ProjectSource {
  fs::path folder;
  /// If they were unpacked from a source distribution: its "NAME==VERSION", and its hash.
  std::string sdist;
  std::string sha256;
};

/// A recipe for a project, from what its files show. None of them is run. `python` gives an interpreter to
/// parse build scripts with.
FirstRecipe first_recipe(const ProjectSource& source, const policy::Policy& policy,
                         const std::function<fs::path()>& python);

}  // namespace wheelsmith::importers
