#pragma once

#include <string>
#include <vector>

#include "pipeline/build.hpp"
#include "report/style.hpp"

namespace wheelsmith::pipeline {

std::string summary_text(const std::vector<CellResult>& results, const report::Style& style);
Value summary_json(const std::vector<CellResult>& results);
/// From one of its `cells`.
CellResult cell_result_from(const Value& json);

}  // namespace wheelsmith::pipeline
