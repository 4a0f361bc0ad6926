#pragma once

#include "recipe/cell.hpp"

namespace wheelsmith::recipe {

/// What makes a build a nightly.
struct Night {
  std::string date;     ///< "20260602"
  std::string version;  ///< The one that the sources have; empty if the recipe knows it.
};

/// Records the local version that the cell has on any night. Given a night, it also gives the cell that
/// night's version. `document` is the recipe as it holds for the cell, with its variables still in it.
void apply_nightly_patterns(Cell& cell, const Value& document, const std::optional<Night>& night);

}  // namespace wheelsmith::recipe
