#pragma once

#include "base/toml.hpp"
#include "recipe/plan.hpp"
#include "store/manifest.hpp"

namespace wheelsmith::fixtures {

inline const policy::Policy& shipped() {
  static const policy::Policy policy;
  return policy;
}

/// Returns the cells of version 1.0 of the project "frame".
inline std::vector<recipe::Cell> cells_of(const std::string& text) {
  const recipe::Recipe recipe = {
      .layers = {shipped().config.toml("defaults.toml"), parse_toml("source.path = '.'\n" + text, "/a.toml")},
      .project = "frame",
      .version = "1.0"};
  return recipe::plan(recipe, {}, shipped());
}

/// Returns a run of the bytes "aa" on Python 3.12 without a GPU, which is later than every earlier one.
inline store::TestRun run_of(const std::string& suite, store::TestRun::Outcome outcome) {
  static std::int64_t count = 0;
  store::TestRun run = {.id = std::to_string(++count),
                        .time = count,
                        .sha256 = "aa",
                        .outcome = outcome,
                        .environment = {.python = "3.12", .suite = suite},
                        .tests_run = suite.empty() ? 0U : 1U};
  if (outcome == store::TestRun::Outcome::Failed && !suite.empty()) run.failed_tests = {"test_a"};
  return run;
}

inline store::TestRun pass(const std::string& suite = "") {
  return run_of(suite, store::TestRun::Outcome::Passed);
}

inline store::TestRun failure(const std::string& suite = "") {
  return run_of(suite, store::TestRun::Outcome::Failed);
}

template <class Record, class Edit>
Record edited(Record record, const Edit& edit) {
  edit(record);
  return record;
}

}  // namespace wheelsmith::fixtures
