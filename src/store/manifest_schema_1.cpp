// Schema 1 kept each test run as the report that `test` printed, and before that one report for each hash.

#include "base/json.hpp"
#include "base/text.hpp"
#include "pep/wheel_name.hpp"
#include "recipe/test_settings.hpp"
#include "store/record_mapping.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::store {
namespace {

using Releases = std::map<std::string, std::string>;

Strings smoke_checks_of(const Value& recipe) {
  return mapped(recipe["test"]["smoke"].items(),
                [](const Value& check) { return "smoke: " + check["name"].text(); });
}

std::vector<TestEnvironment> environments_in(const Value& document) {
  const Value& test = document["recipe"]["test"];
  if (document["recipe"].is_null()) return {};
  const recipe::TestSettings settings = {
      .suite = test["suite"].text(), .packages = test["packages"].texts(), .driver = test["driver"].text()};
  TestEnvironment any = {.python = std::string(unrecorded),
                         .needs_gpu = test["require_gpu"].flag(),
                         .checks = std::string(test["smoke"].items().empty() ? "" : unrecorded),
                         .suite = settings.suite_name(),
                         .max_failures = test["max_failures"].integer()};
  if (!test["oldest_glibc"].flag(true)) any.leniencies = {"--no-oldest-glibc"};
  std::vector<TestEnvironment> all;
  for (const Value& served : document["served_against"].items()) {
    all.emplace_back(any).python = served["python"].text();
    all.back().against = from_value<Releases>(served["against"]);
  }
  for (const std::string& python : all.empty() ? document["pythons"].texts() : Strings())
    all.emplace_back(any).python = python;
  return all.empty() ? std::vector{any} : all;
}

void read_checks(const Value& report, const Value& document, TestRun& run) {
  Strings absent = smoke_checks_of(document["recipe"]);
  for (const Value& check : report["checks"].items()) {
    const std::string id = check["id"].text();
    const bool has_passed = check["outcome"].text() == "passed";
    if (has_passed) run.passed_checks.push_back(id);
    if (check["outcome"].text() == "failed") run.failed_checks.push_back(id);
    if (check["needs_gpu"].flag()) ++run.awaiting_gpu;
    run.ran_on_mock_gpu = run.ran_on_mock_gpu || (has_passed && id.starts_with("mock GPU"));
    run.ran_on_gpu = run.ran_on_gpu || (has_passed && id.starts_with("smoke: ") && !run.gpu.empty());
    std::erase(absent, id);
  }
  // A run that left out the recipe's smoke checks was made without the recipe.
  if (absent.empty() || report["checks"].is_null()) run.environment.checks = unrecorded;
}

TestRun run_from(const Value& report, const Value& document) {
  TestRun run = {.environment = {.python = report["python"].text(),
                                 .against = from_value<Releases>(report["against"]),
                                 .needs_gpu = report["lacks_required_gpu"].flag(),
                                 .max_failures = report["max_failures"].integer()},
                 .gpu = report["had_gpu"].flag() ? report["system"]["GPU"].text(unrecorded) : "",
                 .emulated = !report["emulator"].is_null(),
                 .failed_tests = report["failed"].texts(),
                 .carried_over_from = report["carried_over_from"].text(),
                 .report = report};
  if (run.environment.python.empty()) run.environment.python = unrecorded;
  if (!report["suite"].is_null()) run.environment.suite = run.environment.suite_location = unrecorded;
  if (const std::string shard = report["shard"].text(); !shard.empty()) {
    run.shard = parse_number(split_once(shard, "/").first).value_or(1);
    run.shards = parse_number(split_once(shard, "/").second).value_or(1);
  }
  for (const auto& [package, series] : run.environment.against) {
    if (!report["system"][package].is_null()) run.installed[package] = report["system"][package].text();
  }
  for (const std::string& problem : report["problems"].texts())
    run.problems.emplace_back(split_once(problem, "\n").first);
  read_checks(report, document, run);
  const Value& counts = report["counts"];
  for (const char* outcome : {"passed", "failed", "flaky"})
    run.tests_run += static_cast<std::uint64_t>(counts[outcome].integer());
  run.ran_on_gpu = run.ran_on_gpu || (run.tests_run > 0 && !run.gpu.empty());
  if (run.gpu.empty() && (counts["not_run"].integer() > 0 || report["suite_not_run"].flag()))
    run.awaiting_gpu += static_cast<std::uint64_t>(counts["not_run"].integer(1));
  const auto name = pep::WheelName::try_parse(document["wheel"]["file"].text());
  const Strings packages = mapped(report["against"].fields(), &Field::key);
  if (name && document["cell"]["family"].text() == "cpu" && !name->local().names_only(packages))
    run.awaiting_gpu = 0;

  const bool only_lacked_gpu = run.environment.needs_gpu && run.problems.size() == 1 &&
                               run.failed_checks.empty() &&
                               std::cmp_less_equal(run.failed_tests.size(), run.environment.max_failures);
  run.outcome = only_lacked_gpu ? TestRun::Outcome::LackedGpu : TestRun::Outcome::Failed;
  if (report["ok"].flag()) run.outcome = TestRun::Outcome::Passed;
  // Whether the run left out the oldest glibc was not recorded, so one that does may clear a failure.
  if (!report["ok"].flag()) run.environment.leniencies = {"--no-oldest-glibc"};
  return run;
}

TestRuns runs_in(const Value& document) {
  TestRuns runs;
  for (const Value& entry : document["test_runs"].items()) {
    TestRun& run = runs.emplace_back(run_from(entry.at("report"), document));
    run.id = entry.at("id").text();
    run.time = entry["time"].integer();
    run.sha256 = entry.at("sha256").text();
    run.dismissed = entry["dismissed"].text();
    for (const std::string& variable : entry["variables"].texts())
      run.environment.changes.push_back("--env " + variable);
    std::ranges::sort(run.environment.changes);
    if (entry["legacy"].flag() && run.found_no_fault()) run.environment.python = unrecorded;
    if (entry["legacy"].flag()) continue;
    run.environment.suite = entry["suite"].text();
    run.environment.suite_location = entry["suite_location"].text();
    if (run.environment.suite_location == sys::fingerprint({run.environment.suite}))
      run.environment.suite_location.clear();
  }
  for (const auto& [sha256, result] : document["tests"].fields()) {
    if (result["from_test_runs"].flag() && find_by(runs, &TestRun::sha256, sha256)) continue;
    Value::List reports = mapped(result["shards"].fields(), &Field::value);
    if (reports.empty()) reports = {result};
    for (const Value& report : reports) {
      TestRun run = run_from(report, document);
      run.id = sys::fingerprint({to_json(report)});
      run.sha256 = sha256;
      // The one report stood for however many Pythons had passed. It is unknown what it ran, so it comes
      // before all others, and clears none of their failures.
      if (run.found_no_fault()) run.environment.python = unrecorded;
      if (!run.found_no_fault() && !runs.empty()) run.time = runs.back().time + 1;
      runs.push_back(std::move(run));
    }
  }
  std::ranges::stable_sort(runs, {}, &TestRun::time);
  return runs;
}

}  // namespace

Manifest from_schema_1(const Value& document) {
  Value unchanged = document;
  unchanged.erase("test_runs");
  // A slimmed wheel had a cell of its own, which held its channel.
  if (!document["compiled_as"].is_null()) unchanged.set("cell", document["compiled_as"]);
  auto manifest = from_value<Manifest>(unchanged);
  manifest.channel = document["cell"]["channel"].text();
  if (manifest.cell.build.empty()) manifest.cell.build = manifest.cell.id;
  if (!manifest.is_built() && !manifest.slimmed_for().empty()) manifest.cell.variant.clear();
  manifest.recipe_pythons = document["pythons"].texts();
  if (manifest.cell.id != "sdist") manifest.must_pass = environments_in(document);
  if (!document["outdated_by"].text().empty()) manifest.standing = Manifest::Standing::Rebuilding;
  manifest.test_runs = runs_in(document);
  return manifest;
}

}  // namespace wheelsmith::store
