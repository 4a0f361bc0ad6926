#include <doctest/doctest.h>

#include "base/json.hpp"
#include "release_fixtures.hpp"

namespace wheelsmith::store {
namespace {

using fixtures::edited;
using fixtures::failure;
using fixtures::pass;
using Outcome = TestRun::Outcome;

/// Counts what stands after the runs, in a manifest that has been written and read again.
size_t unresolved_after(const TestRuns& runs) {
  Manifest manifest;
  for (const TestRun& run : runs) record_result(manifest.test_runs, run);
  return unresolved(Manifest::parse(manifest.text(), "manifest").test_runs, "aa").size();
}

TestRun shard(std::uint64_t number, std::uint64_t count, TestRun run) {
  run.shard = number;
  run.shards = count;
  return run;
}

}  // namespace

TEST_CASE("a failure is cleared only by the same suite, in the same place and no easier") {
  CHECK(unresolved_after({failure("gpu"), pass("gpu")}) == 0);
  const std::vector<std::pair<std::string, void (*)(TestRun&)>> differences = {
      {"another suite", [](TestRun& run) { run.environment.suite = "cpu"; }},
      {"no suite", [](TestRun& run) { run.environment.suite.clear(); }},
      {"another Python", [](TestRun& run) { run.environment.python = "3.13"; }},
      {"a GPU", [](TestRun& run) { run.gpu = "H100"; }},
      {"an emulator", [](TestRun& run) { run.emulated = true; }},
      {"a larger budget", [](TestRun& run) { run.environment.max_failures = 1; }},
      {"a variable", [](TestRun& run) { run.environment.changes = {"--env A=1"}; }},
      {"a skip list", [](TestRun& run) { run.environment.leniencies = {"--skips"}; }},
      {"other bytes", [](TestRun& run) { run.sha256 = "bb"; }}};
  for (const auto& difference : differences) {
    CAPTURE(difference.first);
    CHECK(unresolved_after({failure("gpu"), edited(pass("gpu"), difference.second)}) == 1);
  }
}

TEST_CASE("a suite of the same name in another place must pass the tests that failed") {
  const TestRun failed = edited(failure("tests"), [](TestRun& run) { run.environment.suite_location = "a"; });
  TestRun elsewhere = edited(pass("tests"), [](TestRun& run) { run.environment.suite_location = "b"; });
  CHECK(unresolved_after({failed, elsewhere}) == 1);
  elsewhere.passed_tests = {"test_a"};
  CHECK(unresolved_after({failed, elsewhere}) == 0);
}

TEST_CASE("a failed check stands until that check passes") {
  const TestRun failed = edited(failure(), [](TestRun& run) { run.failed_checks = {"mock GPU"}; });
  CHECK(unresolved_after({failed, edited(pass(), [](TestRun& run) { run.passed_checks = {"install"}; })}) ==
        1);
  CHECK(unresolved_after({failed, edited(pass(), [](TestRun& run) { run.passed_checks = {"mock GPU"}; })}) ==
        0);
}

TEST_CASE("a missing GPU is made up for on a machine that has one") {
  TestRun lacking = fixtures::run_of("gpu", Outcome::LackedGpu);
  lacking.environment.needs_gpu = true;
  CHECK(unresolved_after({lacking, pass("gpu")}) == 1);
  CHECK(unresolved_after({lacking, edited(pass("gpu"), [](TestRun& run) { run.gpu = "H100"; })}) == 0);
}

TEST_CASE("shards pass together, and then stand for the whole suite") {
  TestRuns runs;
  record_result(runs, shard(1, 2, pass("gpu")));
  CHECK(results_for(runs, "aa").empty());
  record_result(runs, shard(2, 2, pass("gpu")));
  CHECK(results_for(runs, "aa").at(0).tests_run == 2);
  CHECK(unresolved_after({shard(1, 2, failure("gpu")), shard(2, 2, pass("gpu"))}) == 1);
  CHECK(unresolved_after({shard(1, 2, failure("gpu")), shard(1, 2, pass("gpu"))}) == 0);
  CHECK(unresolved_after({shard(1, 2, failure("gpu")), pass("gpu")}) == 0);
  CHECK(unresolved_after({failure("gpu"), shard(1, 2, pass("gpu"))}) == 1);
  CHECK(unresolved_after({failure("gpu"), shard(1, 2, pass("gpu")), shard(2, 2, pass("gpu"))}) == 0);
}

TEST_CASE("a run that never ends stands, even after an earlier pass") {
  TestRuns runs;
  record_result(runs, pass("gpu"));
  record_start(runs, fixtures::run_of("gpu", Outcome::Unfinished));
  CHECK(unresolved(runs, "aa").size() == 1);
  record_result(runs, pass("gpu"));
  CHECK(unresolved(runs, "aa").empty());
}

TEST_CASE("a pass clears no failure that came while it ran") {
  TestRuns runs;
  TestRun slow = fixtures::run_of("gpu", Outcome::Unfinished);
  record_start(runs, slow);
  record_result(runs, failure("gpu"));
  slow.outcome = Outcome::Passed;
  record_result(runs, slow);
  CHECK(unresolved(runs, "aa").size() == 1);
}

TEST_CASE("an old pass does not clear a later failure, and a slow clock does not hide one") {
  const TestRun passed = pass("gpu");
  const TestRun failed = edited(failure("gpu"), [](TestRun& run) { run.time = 0; });
  TestRuns runs;
  record_result(runs, passed);
  record_result(runs, failed);
  merge(runs, {passed});
  CHECK(dismiss(runs, "aa", "3.12", "known").size() == 1);
  merge(runs, {failed});
  CHECK(unresolved(runs, "aa").empty());
}

TEST_CASE("a published manifest has no variable, step or test output") {
  Manifest manifest = {.wheel = {.file = "a.whl", .sha256 = "aa"},
                       .recipe = parse_json(R"({"env": {"A": "secret"}, "build": {"steps": ["secret"]},
                                                "publish": {"allow_no_gpu": true}})",
                                            "recipe"),
                       .test_runs = {failure("gpu")},
                       .warnings = {"secret"},
                       .audit = "secret"};
  TestRun& run = manifest.test_runs.front();
  run.report = "secret";
  run.problems = run.failed_tests = {"secret"};
  run.environment.changes = {"--env A=secret"};
  const std::string text = manifest.published().text();
  CHECK_FALSE(text.contains("secret"));
  CHECK(Manifest::parse(text, "manifest").open_failures("aa").size() == 1);
  CHECK(Manifest::parse(text, "manifest").recipe["publish"]["allow_no_gpu"].flag());
}

}  // namespace wheelsmith::store
