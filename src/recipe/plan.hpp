#pragma once

#include <vector>

#include "policy/policy.hpp"
#include "recipe/nightly.hpp"
#include "recipe/recipe.hpp"

namespace wheelsmith::recipe {

/// The values of --arch, --variant, --python, --cell and --against, as typed.
struct Selection {
  Strings archs;
  Strings variants;
  Strings pythons;
  Strings cells;
  Strings against;
  std::optional<Night> night;
  RocmSettings::Flags rocm;
  std::vector<Axis> newest;  ///< What a lock found for the axes that the recipe gives as "newest N".
};

/// Resolves the selected cells, or all of them. Downloads nothing and runs nothing.
/// Throws Error if there are none, or if two would write the same file.
std::vector<Cell> plan(const Recipe& recipe, const Selection& selection, const policy::Policy& policy);

/// Selected cells that cannot be built, for one reason.
struct LeftOut {
  Strings cells;
  std::string reason;
};

std::vector<LeftOut> left_out(const Recipe& recipe, const Selection& selection, const policy::Policy& policy);

/// A warning for each override in the recipe's own file that holds for no cell of its whole matrix.
Strings unmatched_overrides(const Recipe& recipe, const Selection& selection, const policy::Policy& policy);

}  // namespace wheelsmith::recipe
