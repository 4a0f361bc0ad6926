#pragma once

#include "policy/policy.hpp"
#include "sys/path.hpp"

namespace wheelsmith::importers {

struct FirstRecipe {
  std::string text;
  Strings advice;
  Strings left_out;  ///< What [tool.cibuildwheel] says, and the recipe does not.
};

/// A recipe for the project in a folder, from what its files show.
FirstRecipe first_recipe(const fs::path& folder, const policy::Policy& policy);

}  // namespace wheelsmith::importers
