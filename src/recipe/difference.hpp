#pragma once

#include "recipe/cell.hpp"

namespace wheelsmith::recipe {

struct Matrix {
  fs::path folder;  ///< The recipe's, which its paths are compared from.
  std::vector<Cell> cells;
};

/// What changes from one recipe to another, as "- " and "+ " lines under the cells that they concern.
/// Empty if nothing does. Order counts only for patches, steps, a backend's arguments, and variables
/// that may read one another.
std::string difference(const Matrix& before, const Matrix& after);

}  // namespace wheelsmith::recipe
