#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/cause.hpp"
#include "compile/compile.hpp"
#include "compile/compile_report.hpp"
#include "pipeline/task_graph.hpp"
#include "testing/result.hpp"
#include "toolchain/provisioner.hpp"

namespace wheelsmith::shared_cache {
class SharedCache;
}

namespace wheelsmith::pipeline {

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
  /// No stage runs, and a cell for which one would have to counts as failed.
  bool only_checks = false;
  shared_cache::SharedCache* shared_cache = nullptr;
  /// A shard works in folders of its own, and gives no wheel.
  Shard shard;
};

struct CellResult {
  /// A cell is stopped by the deadline.
  enum class Status : std::uint8_t { Built, Unchanged, Failed, Error, Stopped };

  std::string id;
  Status status = Status::Unchanged;
  Stage stage = Stage::Setup;  ///< The one that failed, or else the last before the delivery.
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
  std::map<std::string, double> stage_seconds;
  /// Why each stage that had run before could not be reused.
  std::map<std::string, std::string> ran_again;
  compile::CacheUse compile_cache;
  compile::CompileReport compile;

  bool ok() const { return status == Status::Built || status == Status::Unchanged; }
};

constexpr std::array status_names = {"built", "unchanged", "failed", "error", "stopped"};
constexpr std::string_view name_of(CellResult::Status status) {
  return status_names.at(static_cast<size_t>(status));
}

/// Throws Error for audit settings or skip lists that make no sense, and returns warnings.
Strings check_cells(const std::vector<recipe::Cell>& cells, const store::Cache& cache,
                    const policy::Policy& policy);

std::vector<testing::Result> test_results_of(const std::vector<CellResult>& results);

/// Takes every cell through the stages. A cell that fails gives a result that says so, and the others go on.
std::vector<CellResult> build(const Request& request, const toolchain::Provisioner& provisioner);

/// Delivers the wheels of the builds that have nothing left to do, and returns the results of their cells.
std::vector<CellResult> deliver_unchanged(Request request, const toolchain::Provisioner& provisioner);

}  // namespace wheelsmith::pipeline
