#pragma once

#include <string>
#include <vector>

#include "pipeline/build.hpp"
#include "report/style.hpp"

namespace wheelsmith::pipeline {

std::string summary_text(const std::vector<CellResult>& results, const report::Style& style);
/// The part of it on the slowest files, the shards and the shared cache.
std::string compiles_text(const std::vector<CellResult>& results, const report::Style& style);
/// These are of this machine and this run, and so go into no manifest.
Strings compile_warnings(const compile::CompileReport& report);
Value summary_json(const std::vector<CellResult>& results);
/// From the files of `build --format json --json TESTS` for one build; empty if it did not get as far as
/// those.
std::vector<CellResult> reported_results(const fs::path& summary, const fs::path& tests);
/// The results of a build whose job ended without a report.
std::vector<CellResult> for_each_cell(const recipe::Build& build, CellResult failure);
/// The value of --cell that selects a build's cells.
std::string cell_ids(const recipe::Build& build);

}  // namespace wheelsmith::pipeline
