#pragma once

#include <string>
#include <vector>

#include "base/value.hpp"

namespace wheelsmith::recipe {

struct ConditionContext;
struct Recipe;

/// The build steps and variables of one part of a recipe: an override, or all that has no condition.
struct StepRule {
  std::string when;  ///< The override's condition as JSON, or "{}".
  std::string fingerprint;

  bool applies_to(const ConditionContext& cell) const;
  auto operator<=>(const StepRule&) const = default;
};

/// All of a recipe's, whichever cells they apply to. Empty if the recipe is not known.
using StepRules = std::vector<StepRule>;

StepRules step_rules_of(const Recipe& recipe);
/// Returns the fingerprints of those that apply to the cell.
Strings steps_for(const ConditionContext& cell, const StepRules& rules);

/// Returns a fingerprint of settings before their variables are filled in, and of the [vars] that they name.
/// So it does not depend on where the recipe is, or on the project's version.
std::string fingerprint_as_written(const Value& settings, const Value& vars);

}  // namespace wheelsmith::recipe
