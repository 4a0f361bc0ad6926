#pragma once

#include <vector>

#include "policy/policy.hpp"
#include "recipe/nightly.hpp"
#include "recipe/recipe.hpp"

namespace wheelsmith::recipe {

/// The values of --arch, --variant, --python and --cell, as typed.
struct Selection {
  Strings archs;
  Strings variants;
  Strings pythons;
  Strings cells;
  std::optional<Night> night;
  RocmSettings::Flags rocm;
};

/// Resolves the selected cells, or all of them. Downloads nothing and runs nothing.
/// Throws Error if there are none, or if two would write the same file.
std::vector<Cell> plan(const Recipe& recipe, const Selection& selection, const policy::Policy& policy);

}  // namespace wheelsmith::recipe
