#include "store/test_history.hpp"

#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"

namespace wheelsmith::store {
namespace {

bool is_sound_shard(const TestRun& run) { return run.shards > 1 && run.found_no_fault(); }

bool are_shards_of_one_run(const TestRun& one, const TestRun& other) {
  return is_sound_shard(one) && is_sound_shard(other) && one.sha256 == other.sha256 &&
         one.shards == other.shards && one.environment == other.environment;
}

/// Returns the run that the shards of `any`'s suite make together, unless it is too early to tell.
std::optional<TestRun> whole_of(const TestRuns& runs, const TestRun& any) {
  std::map<std::uint64_t, const TestRun*> best;
  for (const TestRun& run : runs) {
    if (!are_shards_of_one_run(run, any)) continue;
    const TestRun*& known = best[run.shard];
    if (!known || known->gpu.empty() || !run.gpu.empty()) known = &run;
  }
  // A cluster may give the shards different GPUs, and the first stands for them all.
  TestRun whole = *best.begin()->second;
  std::int64_t end = whole.time;
  for (const auto& [number, part] : best) {
    if (number == best.begin()->first) continue;
    whole.time = std::min(whole.time, part->time);
    end = std::max(end, part->time);
    whole.outcome = std::min(whole.outcome, part->outcome);
    whole.tests_run += part->tests_run;
    whole.awaiting_gpu += part->awaiting_gpu;
    whole.ran_on_gpu = whole.ran_on_gpu || part->ran_on_gpu;
    append(whole.failed_tests, part->failed_tests);
    if (part->gpu.empty()) whole.gpu.clear();
    if (part->dismissed.empty()) whole.dismissed.clear();
  }
  const bool is_complete = best.size() == any.shards;
  whole.shard = whole.shards = 1;
  if (is_complete && whole.tests_run + whole.awaiting_gpu == 0) whole.problems = {"the suite ran no test"};
  // The budget is the whole suite's, and not each shard's.
  const bool is_over_budget = std::cmp_greater(whole.failed_tests.size(), whole.environment.max_failures);
  if (is_over_budget || (is_complete && whole.tests_run + whole.awaiting_gpu == 0)) {
    whole.outcome = TestRun::Outcome::Failed;
    whole.time = end;
    return whole;
  }
  return is_complete ? std::optional(whole) : std::nullopt;
}

TestRuns with_shards_joined(const TestRuns& runs) {
  TestRuns all;
  for (auto run = runs.begin(); run != runs.end(); ++run) {
    const auto is_sibling = [&](const TestRun& other) { return are_shards_of_one_run(other, *run); };
    if (!is_sound_shard(*run)) {
      all.push_back(*run);
    } else if (std::none_of(runs.begin(), run, is_sibling)) {
      if (const auto whole = whole_of(runs, *run)) all.push_back(*whole);
    }
  }
  std::ranges::stable_sort(all, {}, &TestRun::time);
  return all;
}

void drop_superseded(TestRuns& runs, const TestRuns& by) {
  std::erase_if(runs, [&](const TestRun& earlier) {
    return std::ranges::any_of(by, [&](const TestRun& later) { return later.supersedes(earlier); });
  });
}

void settle(TestRuns& runs) {
  std::ranges::stable_sort(runs, {}, &TestRun::time);
  TestRuns all = with_shards_joined(runs);
  append(all, runs);
  drop_superseded(runs, all);
}

std::int64_t after_all(const TestRuns& runs, std::int64_t time) {
  return runs.empty() ? time : std::max(time, runs.back().time + 1);
}

/// A failure is not cleared by deleting or skipping its test. Returns the ids in order.
Strings failed_tests_left_out(const TestRuns& runs, const TestRun& run) {
  std::set<std::string> tests;
  for (const TestRun& earlier : runs) {
    const bool is_same_part = earlier.shard == run.shard && earlier.shards == run.shards;
    if (earlier.sha256 == run.sha256 && earlier.outcome == TestRun::Outcome::Failed && !run.planned.empty() &&
        earlier.planned == run.planned && (run.shards == 1 || is_same_part))
      tests.insert(earlier.failed_tests.begin(), earlier.failed_tests.end());
  }
  for (const Strings* ran : {&run.passed_tests, &run.failed_tests}) {
    for (const std::string& test : *ran) tests.erase(test);
  }
  return {tests.begin(), tests.end()};
}

/// Shards that found no fault may still fail together.
bool is_part_of_a_failure(const TestRuns& runs, const TestRun& run) {
  if (!is_sound_shard(run)) return run.outcome != TestRun::Outcome::Passed;
  const auto whole = whole_of(runs, run);
  return whole && whole->outcome != TestRun::Outcome::Passed;
}

}  // namespace

void record_start(TestRuns& runs, TestRun run) {
  run.time = after_all(runs, run.time);
  runs.push_back(std::move(run));
}

void record_result(TestRuns& runs, TestRun run) {
  const TestRun* start = find_by(runs, &TestRun::id, run.id);
  run.time = start && run.found_no_fault() ? start->time : after_all(runs, run.time);
  std::erase_if(runs, [&](const TestRun& other) { return other.id == run.id; });
  run.left_out = failed_tests_left_out(runs, run);
  runs.push_back(std::move(run));
  settle(runs);
}

void merge(TestRuns& runs, const TestRuns& more) {
  for (const TestRun& run : more) {
    const auto is_it = [&](const TestRun& other) { return other.id == run.id && other.sha256 == run.sha256; };
    TestRun* known = find_by(runs, is_it, true);
    if (!known) {
      runs.push_back(run);
    } else if (known->outcome == TestRun::Outcome::Unfinished && known->dismissed.empty()) {
      *known = run;
    } else if (known->dismissed.empty()) {
      known->dismissed = run.dismissed;
    }
  }
  settle(runs);
}

TestRuns results_for(const TestRuns& runs, const std::string& sha256) {
  TestRuns results = with_shards_joined(runs);
  std::erase_if(results, [&](const TestRun& run) { return run.sha256 != sha256; });
  drop_superseded(results, TestRuns(results));
  return results;
}

TestRuns unresolved(const TestRuns& runs, const std::string& sha256) {
  TestRuns results = results_for(runs, sha256);
  std::erase_if(results, [](const TestRun& run) {
    return run.outcome == TestRun::Outcome::Passed || !run.dismissed.empty();
  });
  return results;
}

TestRuns dismiss(TestRuns& runs, const std::string& sha256, const std::string& python,
                 const std::string& reason) {
  TestRuns dismissed = unresolved(runs, sha256);
  std::erase_if(dismissed,
                [&](const TestRun& run) { return !python.empty() && run.environment.python != python; });
  for (const TestRun& result : dismissed) {
    const auto is_it = [&](const TestRun& run) { return run.id == result.id && run.sha256 == sha256; };
    const TestRun first = *find_by(runs, is_it, true);
    for (TestRun& run : runs) {
      if (is_it(run) || are_shards_of_one_run(run, first)) run.dismissed = reason;
    }
  }
  return dismissed;
}

void keep_passes_only_of(TestRuns& runs, const std::string& sha256) {
  std::erase_if(runs, [&, all = runs](const TestRun& run) {
    return run.sha256 != sha256 && !is_part_of_a_failure(all, run);
  });
}

TestRuns carried_over(const TestRuns& runs, const std::string& from, const std::string& to,
                      bool with_passes) {
  TestRuns carried;
  for (TestRun run : runs) {
    if (run.sha256 != from || (!with_passes && !is_part_of_a_failure(runs, run))) continue;
    // What passed without a GPU says as little of other code as any pass.
    if (!with_passes && run.outcome == TestRun::Outcome::LackedGpu) continue;
    run.sha256 = to;
    run.carried_over_from = from;
    carried.push_back(std::move(run));
  }
  return carried;
}

std::string what_has_run(const TestRuns& runs, const std::string& sha256, bool has_gpu_code) {
  std::map<std::string, Strings> places;
  Strings gpus;
  bool ran_on_mock = false;
  for (const TestRun& run : results_for(runs, sha256)) {
    if (!run.found_no_fault()) continue;
    std::string what = count_of(run.passed_checks.size(), "check");
    if (!run.environment.suite.empty())
      what +=
          " and " +
          count_of(run.tests_run - std::min<std::uint64_t>(run.tests_run, run.failed_tests.size()), "test");
    const TestEnvironment& given = run.environment;
    if (!given.changes.empty() || !given.leniencies.empty()) what += ", with options that change the run,";
    add_unique(places[what], given.place());
    if (run.ran_on_gpu) add_unique(gpus, run.gpu == unrecorded ? "a GPU" : run.gpu);
    ran_on_mock = ran_on_mock || run.ran_on_mock_gpu;
    has_gpu_code = has_gpu_code || run.awaiting_gpu > 0;
  }
  const Strings passes = mapped(places, [](const auto& entry) {
    return fmt("{} passed on {}", entry.first, join(entry.second, ", "));
  });
  const std::string text = passes.empty() ? "No test has passed." : join(passes, "; ") + ".";
  if (!gpus.empty()) return fmt("{} Tests ran on {}.", text, join(gpus, " and "));
  if (ran_on_mock) return text + " No kernel has run; the mock GPU executes none.";
  return text + (has_gpu_code ? " No kernel has run on a GPU." : " No kernel has run, and none was found.");
}

}  // namespace wheelsmith::store
