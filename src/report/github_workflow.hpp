#pragma once

#include "recipe/cell.hpp"

namespace wheelsmith::report {

/// The shipped nightly workflow, fitted to a recipe's cells. `recipe` is the value of -r in the repository's
/// root. Throws Error for one that the workflow could not pass on.
std::string github_workflow(const std::string& recipe, const std::vector<recipe::Cell>& cells);

}  // namespace wheelsmith::report
