#pragma once

#include <string>
#include <vector>

#include "recipe/cell.hpp"
#include "report/style.hpp"

namespace wheelsmith::report {

std::string plan_text(const std::vector<recipe::Cell>& cells, const Style& style);
Value plan_json(const std::vector<recipe::Cell>& cells);
/// A matrix for a GitHub workflow.
Value plan_github(const std::vector<recipe::Cell>& cells);

Value cell_json(const recipe::Cell& cell);

}  // namespace wheelsmith::report
