#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/cause.hpp"
#include "compile/compile.hpp"
#include "testing/result.hpp"
#include "toolchain/provisioner.hpp"

namespace wheelsmith::pipeline {

enum class Stage : std::uint8_t { Compile, Repair, Audit, Test };
constexpr std::array stage_names = {"compile", "repair", "audit", "test"};
constexpr std::string_view name_of(Stage stage) { return stage_names.at(static_cast<size_t>(stage)); }

struct Request {
  fs::path recipe_file;
  std::vector<recipe::Cell> cells;
  fs::path output_folder;
  Paths with;         ///< The wheels of projects that this one builds on, for all cells.
  Paths not_sources;  ///< Files of this run that may lie among them.
  /// Stages from here on run even if nothing changed; earlier ones are taken from the last run as they are.
  std::optional<Stage> from;
  Stage until = Stage::Test;
  std::optional<std::int64_t> timestamp;
  unsigned jobs = 1;
};

struct CellResult {
  enum class Status : std::uint8_t { Built, Unchanged, Failed, Error };

  std::string id;
  Status status = Status::Unchanged;
  std::string stage;  ///< The last one begun; "setup" before the first.
  std::string error;
  Cause cause = Cause::None;
  fs::path wheel;        ///< In the output folder if it passed the audit; else where it was left.
  Paths further_wheels;  ///< Those that [output] asks for, once they are in the output folder.
  fs::path log;
  fs::path tree;  ///< If it was kept.
  std::vector<toolchain::Tool> tools;
  Strings warnings;
  std::string tests;
  std::optional<testing::Result> tested;
  double seconds = 0;
  /// Of the stages that this run performed, "setup" included.
  std::map<std::string, double, std::less<>> stage_seconds;
  compile::CacheUse cache_use;

  bool ok() const { return status == Status::Built || status == Status::Unchanged; }
};

/// Throws Error for audit settings or skip lists that make no sense, and returns warnings.
Strings check_cells(const std::vector<recipe::Cell>& cells, const store::Cache& cache,
                    const policy::Policy& policy);

std::vector<testing::Result> test_results_of(const std::vector<CellResult>& results);

/// Takes every cell through the stages. A cell that fails gives a result that says so, and the others go on.
std::vector<CellResult> build(const Request& request, const toolchain::Provisioner& provisioner);

}  // namespace wheelsmith::pipeline
