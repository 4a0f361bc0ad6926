#include "store/test_run.hpp"

#include <map>
#include <set>
#include <utility>

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace wheelsmith::store {
namespace {

constexpr std::string_view unknown_gpu = "a GPU";

Strings checks_that(const TestRun& run, const Strings& outcomes) {
  Strings ids;
  for (const Value& check : run.report["checks"].items()) {
    if (contains(outcomes, check["outcome"].text())) add_unique(ids, check["id"].text());
  }
  return ids;
}

bool has_all(const Strings& these, const Strings& wanted) {
  const std::set<std::string> have(these.begin(), these.end());
  return std::ranges::all_of(wanted, [&](const std::string& each) { return have.contains(each); });
}

bool lacked_required_gpu(const TestRun& run) {
  const Strings problems = run.report["problems"].texts();
  // Old reports have only the message.
  return run.report["lacks_required_gpu"].flag() ||
         (run.is_legacy && !problems.empty() && problems.back().starts_with("a GPU is required"));
}

bool suite_failed(const TestRun& run) {
  const size_t other_problems = run.report["problems"].items().size() - (lacked_required_gpu(run) ? 1 : 0);
  if (other_problems > 0 ||
      std::cmp_greater(run.report["failed"].items().size(), run.report["max_failures"].integer()))
    return true;
  return !run.ok() && !lacked_required_gpu(run) && checks_that(run, {"failed"}).empty();
}

bool only_lacked_gpu(const TestRun& run) {
  return lacked_required_gpu(run) && !suite_failed(run) && checks_that(run, {"failed"}).empty();
}

bool is_same_environment(const TestRun& later, const TestRun& earlier) {
  const bool same_gpu =
      earlier.gpu() == later.gpu() || (earlier.gpu() == unknown_gpu && !later.gpu().empty());
  const auto is_same_release = [&](const Field& series) {
    const std::string version = earlier.installed(series.key);
    return version.empty() || version == later.installed(series.key);
  };
  return has_all(later.variables, earlier.variables) &&
         std::ranges::all_of(earlier.against().fields(), is_same_release) &&
         (earlier.python().empty() || earlier.python() == later.python()) &&
         to_json(earlier.against()) == to_json(later.against()) &&
         earlier.report["emulator"].is_null() == later.report["emulator"].is_null() &&
         (same_gpu || only_lacked_gpu(earlier));
}

bool ran_same_suite(const TestRun& later, const TestRun& earlier) {
  const Strings stoppers = checks_that(later, {"failed"});
  if (!later.has_suite() || contains(stoppers, "install") || contains(stoppers, "import")) return false;
  if (later.suite_awaits_gpu() && !earlier.suite_awaits_gpu()) return false;
  if (!later.shard().empty() && later.shard() != earlier.shard()) return false;
  if (!earlier.is_legacy && later.suite.location == earlier.suite.location) return true;
  if (!earlier.is_legacy && later.suite.name != earlier.suite.name) return false;
  // It may be the same suite in another checkout. Only the tests that failed can show that.
  const Strings failed = earlier.report["failed"].texts();
  return !suite_failed(earlier) ||
         (has_all(later.passed_tests, failed) && (earlier.is_legacy || !failed.empty()));
}

}  // namespace

std::string TestRun::gpu() const {
  return report["had_gpu"].flag() ? report["system"]["GPU"].text(unknown_gpu) : "";
}

bool TestRun::supersedes(const TestRun& earlier) const {
  if (sha256 != earlier.sha256) return false;
  // The wheel could not even be opened there, which says nothing of an environment.
  if (earlier.python().empty() && !earlier.is_legacy) return ok() || python().empty();
  if (!is_same_environment(*this, earlier)) return false;
  const Strings repeated = checks_that(*this, {"passed", "failed"});
  if (earlier.ok()) {
    if (!earlier.shard().empty()) return ran_same_suite(*this, earlier) && (ok() || !shard().empty());
    return ok() && shard().empty() && has_all(repeated, checks_that(earlier, {"passed"})) &&
           (!earlier.has_suite() || ran_same_suite(*this, earlier));
  }
  const Strings failed_checks = checks_that(earlier, {"failed"});
  const bool failed_an_import = std::ranges::any_of(
      failed_checks, [](const std::string& check) { return check.starts_with("import"); });
  if (!has_all(repeated, failed_checks) ||
      (failed_an_import && !has_all(report["imported"].texts(), earlier.report["imported"].texts())))
    return false;
  const bool must_repeat_suite =
      earlier.has_suite() && (suite_failed(earlier) || lacked_required_gpu(earlier));
  return must_repeat_suite ? ran_same_suite(*this, earlier) : ok() || !failed_checks.empty();
}

std::string TestRun::where() const {
  std::string text = suite.name.empty() ? "" : fmt("the suite {}, ", suite.name);
  if (!shard().empty()) text += fmt("shard {}, ", shard());
  text += python().empty() ? "on an unknown Python" : "on Python " + python();
  for (const auto& [package, series] : against().fields())
    text += fmt(" and {} {}", package, installed(package).empty() ? series.text() : installed(package));
  if (!report["emulator"].is_null()) text += " under emulation";
  text += gpu().empty() ? " without a GPU" : " with " + gpu();
  for (const std::string& variable : variables) text += fmt(", --env {}", split_once(variable, "=").first);
  return text;
}

Strings TestRun::failures() const {
  Strings all = checks_that(*this, {"failed"});
  append(all, report["failed"].texts());
  for (const std::string& problem : report["problems"].texts())
    all.emplace_back(split_once(problem, "\n").first);
  if (all.empty()) all.push_back(report["suite"].text("see its manifest"));
  return all;
}

Value TestRun::json() const {
  return Value::table({{"id", id},
                       {"time", time},
                       {"sha256", sha256},
                       {"suite", Value::or_null(suite.name)},
                       {"suite_location", Value::or_null(suite.location)},
                       {"variables", variables},
                       {"legacy", is_legacy},
                       {"dismissed", Value::or_null(dismissal)},
                       {"report", report}});
}

TestRun TestRun::from_json(const Value& json) {
  return {.id = json.at("id").text(),
          .time = json["time"].integer(),
          .sha256 = json.at("sha256").text(),
          .suite = {.name = json["suite"].text(), .location = json["suite_location"].text()},
          .variables = json["variables"].texts(),
          .report = json.at("report"),
          .dismissal = json["dismissed"].text(),
          .is_legacy = json["legacy"].flag()};
}

TestRun TestRun::of_shards(const std::vector<TestRun>& shards) {
  TestRun whole = shards.back();
  const std::string count(split_once(whole.shard(), "/").second);
  Value by_shard = Value::table({});
  Value::List checks;
  std::map<std::string, std::int64_t> counts;
  std::map<std::string, Strings> lists;
  for (const TestRun& shard : shards) {
    by_shard.set(shard.shard(), shard.report);
    for (const auto& [outcome, number] : shard.report["counts"].fields()) counts[outcome] += number.integer();
    for (const char* key : {"failed", "flaky", "problems"}) append(lists[key], shard.report[key].texts());
    if (!shard.ok() || &shard == &shards.back()) append(checks, shard.report["checks"].items());
    if (shard.dismissal.empty()) whole.dismissal.clear();
    if (shard.gpu().empty()) whole.report.set("had_gpu", false);
  }
  const bool is_complete = std::to_string(by_shard.fields().size()) == count;
  const std::string tally = fmt("{} of {} shards", by_shard.fields().size(), count);
  const bool any_ran = counts["passed"] + counts["flaky"] + counts["failed"] > 0;
  if (!is_complete) lists["problems"].push_back(fmt("only {} have run", tally));
  // The budget is the whole suite's, and not each shard's.
  whole.report.set("ok", is_complete && any_ran && std::ranges::all_of(shards, &TestRun::ok) &&
                             counts["failed"] <= whole.report["max_failures"].integer());
  whole.report.set("suite", tally);
  whole.report.set(
      "counts",
      Value::table(mapped(counts, [](const auto& entry) { return Field{entry.first, entry.second}; })));
  for (const auto& [key, items] : lists) whole.report.set(key, items);
  whole.report.set("checks", checks);
  whole.report.erase("shard");
  whole.report.erase("lacks_required_gpu");
  whole.report.set("shards", by_shard);
  return whole;
}

}  // namespace wheelsmith::store
