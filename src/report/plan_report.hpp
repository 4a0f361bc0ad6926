#pragma once

#include <string>
#include <vector>

#include "recipe/output.hpp"
#include "recipe/plan.hpp"
#include "report/style.hpp"

namespace wheelsmith::report {

std::string plan_text(const std::vector<recipe::Cell>& cells, const std::vector<recipe::LeftOut>& left_out,
                      const Style& style);
Value plan_json(const std::vector<recipe::Cell>& cells, const std::vector<recipe::Output>& outputs,
                const std::vector<recipe::LeftOut>& left_out);
/// A matrix for a GitHub workflow.
Value plan_github(const std::vector<recipe::Cell>& cells);

std::string left_out_text(const recipe::LeftOut& group);
Value cell_json(const recipe::Cell& cell);

}  // namespace wheelsmith::report
