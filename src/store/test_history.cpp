#include "store/test_history.hpp"

#include <map>
#include <set>
#include <utility>

#include "base/json.hpp"
#include "base/text.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::store {
namespace {

/// The key that tells a summary from a result that an older release wrote in its place.
constexpr std::string_view summary_mark = "from_test_runs";

std::vector<TestRun> legacy_runs(const std::string& sha256, const Value& result) {
  Value::List reports = mapped(result["shards"].fields(), &Field::value);
  if (reports.empty()) reports = {result};
  return mapped(reports, [&](const Value& report) {
    return TestRun{
        .id = sys::fingerprint({to_json(report)}), .sha256 = sha256, .report = report, .is_legacy = true};
  });
}

std::string shard_count(const TestRun& run) { return std::string(split_once(run.shard(), "/").second); }

}  // namespace

TestHistory TestHistory::read(const Value& runs, const Value& summaries) {
  TestHistory history;
  history.runs_ = mapped(runs.items(), TestRun::from_json);
  for (const auto& [sha256, result] : summaries.fields()) {
    if (result[summary_mark].flag() && find_by(history.runs_, &TestRun::sha256, sha256)) continue;
    // They supersede nothing, since it is unknown what they ran.
    for (TestRun& run : legacy_runs(sha256, result)) {
      run.time = history.runs_.empty() ? 0 : history.runs_.back().time + 1;
      history.runs_.push_back(std::move(run));
    }
  }
  return history;
}

Value TestHistory::runs_json() const { return mapped(runs_, &TestRun::json); }

Value TestHistory::summaries_json() const {
  const auto rank = [](const Result& result) {
    const TestRun& run = result.run;
    return std::tuple(result.stands_as_failure(), run.ok(), run.has_suite(), !run.gpu().empty(), run.time);
  };
  std::vector<Result> all = results();
  std::ranges::sort(all, {}, rank);
  Value summaries = Value::table({});
  for (Result& result : all) {
    result.run.report.set(summary_mark, true);
    summaries.set(result.run.sha256, result.run.report);
  }
  return summaries;
}

std::vector<TestHistory::Result> TestHistory::results() const {
  std::vector<Result> all;
  std::map<Strings, std::vector<size_t>> by_gpu;
  for (size_t i = 0; i < runs_.size(); ++i) {
    const TestRun& run = runs_[i];
    if (run.shard().empty()) {
      all.push_back({.run = run, .parts = {i}});
    } else {
      by_gpu[{run.sha256, run.python(), to_json(run.against()), run.suite.name, shard_count(run), run.gpu()}]
          .push_back(i);
    }
  }
  // A cluster may give the shards of one run different GPUs.
  std::map<Strings, std::vector<size_t>> groups;
  for (const auto& [key, parts] : by_gpu) {
    const bool is_complete = std::to_string(parts.size()) == shard_count(runs_[parts.front()]);
    append(groups[is_complete ? key : Strings(key.begin(), key.end() - 1)], parts);
  }
  for (auto& [key, parts] : groups) {
    std::ranges::sort(parts);
    all.push_back(
        {.run = TestRun::of_shards(mapped(parts, [&](size_t i) { return runs_[i]; })), .parts = parts});
  }
  return all;
}

void TestHistory::put_last(TestRun run) {
  std::erase_if(runs_, [&](const TestRun& earlier) { return !run.is_legacy && run.supersedes(earlier); });
  runs_.push_back(std::move(run));
  if (runs_.back().shard().empty() || runs_.back().is_legacy) return;
  // The last shard of a suite completes a run that may supersede more than the shard does.
  for (const Result& result : results()) {
    if (!result.run.ok() || result.parts.back() != runs_.size() - 1) continue;
    const Strings own = mapped(result.parts, [&](size_t i) { return runs_[i].id; });
    const std::int64_t start = runs_[result.parts.front()].time;
    std::erase_if(runs_, [&](const TestRun& earlier) {
      return !contains(own, earlier.id) && (earlier.ok() || earlier.time < start) &&
             result.run.supersedes(earlier);
    });
    return;
  }
}

void TestHistory::add(TestRun run) {
  if (!runs_.empty()) run.time = std::max(run.time, runs_.back().time + 1);
  put_last(std::move(run));
}

void TestHistory::merge(const std::vector<TestRun>& runs) {
  std::vector<TestRun> all = std::exchange(runs_, {});
  for (const TestRun& run : runs) {
    const auto known = std::ranges::find_if(
        all, [&](const TestRun& it) { return it.id == run.id && it.sha256 == run.sha256; });
    if (known == all.end()) {
      all.push_back(run);
    } else if (known->dismissal.empty()) {
      known->dismissal = run.dismissal;
    }
  }
  std::ranges::stable_sort(all, {}, &TestRun::time);
  for (TestRun& run : all) put_last(std::move(run));
}

std::vector<TestRun> TestHistory::dismiss(const std::string& sha256, const std::string& python,
                                          const std::string& reason) {
  std::vector<TestRun> dismissed;
  for (const Result& result : results()) {
    if (result.run.sha256 != sha256 || !result.stands_as_failure() ||
        (!python.empty() && result.run.python() != python))
      continue;
    for (const size_t i : result.parts) runs_[i].dismissal = reason;
    dismissed.push_back(result.run);
  }
  return dismissed;
}

void TestHistory::keep_passes_only_of(const std::string& sha256) {
  std::set<size_t> kept;
  for (const Result& result : results()) {
    if (result.run.sha256 == sha256 || !result.run.ok())
      kept.insert(result.parts.begin(), result.parts.end());
  }
  runs_ = mapped(kept, [&](size_t i) { return runs_[i]; });
}

std::vector<TestRun> TestHistory::carried_over(const std::string& from, const std::string& to,
                                               bool with_passes) const {
  std::vector<TestRun> carried;
  for (const Result& result : results()) {
    if (result.run.sha256 != from || (result.run.ok() && !with_passes)) continue;
    for (const size_t i : result.parts) {
      TestRun& run = carried.emplace_back(runs_[i]);
      run.sha256 = to;
      run.report.set("carried_over_from", from);
    }
  }
  return carried;
}

std::vector<TestRun> TestHistory::failures(const std::string& sha256) const {
  std::vector<TestRun> found;
  for (const Result& result : results()) {
    if (result.run.sha256 == sha256 && result.stands_as_failure()) found.push_back(result.run);
  }
  return found;
}

std::vector<TestRun> TestHistory::passes(const std::string& sha256) const {
  std::vector<TestRun> found;
  for (const Result& result : results()) {
    if (result.run.sha256 == sha256 && result.run.ok()) found.push_back(result.run);
  }
  return found;
}

}  // namespace wheelsmith::store
