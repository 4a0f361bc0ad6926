#pragma once

#include <string>
#include <vector>

#include "pipeline/build.hpp"
#include "report/style.hpp"

namespace wheelsmith::pipeline {

std::string summary_text(const std::vector<CellResult>& results, const report::Style& style);
Value summary_json(const std::vector<CellResult>& results);
/// From the files of `build --format json --json TESTS` for one cell; empty if it did not get as far as
/// those.
std::optional<CellResult> reported_result(const fs::path& summary, const fs::path& tests);

}  // namespace wheelsmith::pipeline
