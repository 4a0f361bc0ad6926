#pragma once

#include <string>
#include <vector>

#include "pipeline/build.hpp"
#include "report/style.hpp"

namespace wheelsmith::pipeline {

std::string summary_text(const std::vector<CellResult>& results, const report::Style& style);
Value summary_json(const std::vector<CellResult>& results);

}  // namespace wheelsmith::pipeline
