#pragma once

#include <optional>
#include <string>

#include "recipe/cell.hpp"

namespace wheelsmith::recipe {

/// What a `when` table is tested against.
struct ConditionContext {
  Variant variant;
  /// Empty while a variant's list of Pythons is being worked out. No condition on Python holds then.
  std::optional<pep::Python> python;
  std::string version;
  AgainstList against;

  static ConditionContext of(const Cell& cell) {
    return {.variant = cell.variant, .python = cell.python, .version = cell.version, .against = cell.against};
  }
};

/// The keys of a `when` table.
Strings condition_keys();

/// Throws an Error with file and line if the table is not a valid condition.
void check_condition(const Value& when);

/// All keys must hold, and any one of a key's values. No table at all holds always.
bool holds(const Value& when, const ConditionContext& cell);

}  // namespace wheelsmith::recipe
