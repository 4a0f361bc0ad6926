#include "store/test_run.hpp"

#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::store {
namespace {

using Outcome = TestRun::Outcome;

/// An empty text means that there is none, which even an unrecorded one is not.
bool agree(const std::string& one, const std::string& other) {
  return one == other || (one == unrecorded && !other.empty()) || (other == unrecorded && !one.empty());
}

bool has_all(const Strings& these, const Strings& wanted) {
  const std::set<std::string> have(these.begin(), these.end());
  return std::ranges::all_of(wanted, [&](const std::string& each) { return have.contains(each); });
}

bool ran_on_same_machine(const TestRun& later, const TestRun& earlier) {
  // These two say nothing of a GPU, but that one was wanted.
  if (earlier.outcome == Outcome::Unfinished || earlier.outcome == Outcome::LackedGpu)
    return !earlier.environment.needs_gpu || !later.gpu.empty();
  return agree(later.gpu, earlier.gpu) && later.emulated == earlier.emulated &&
         std::ranges::includes(later.installed, earlier.installed);
}

/// Returns the environment that a pass must cover in order to clear `failure`.
TestEnvironment to_repeat(const TestRun& failure, const TestRun& pass) {
  TestEnvironment wanted = failure.environment;
  const TestEnvironment& given = pass.environment;
  // A recipe may add what a run without one lacked, such as a variable.
  if (failure.planned.empty() && (!given.checks.empty() || wanted.checks == unrecorded))
    wanted.checks = given.checks;
  // A suite of that name in another checkout is the same one if it passes the tests that failed.
  const bool passes_them = has_all(pass.passed_tests, failure.failed_tests);
  const bool may_have_moved = !wanted.suite_location.empty() && !given.suite_location.empty();
  if (wanted.suite_location == unrecorded) {
    wanted.suite_location = passes_them ? given.suite_location : "elsewhere";
  } else if (may_have_moved && passes_them && !failure.failed_tests.empty()) {
    wanted.suite_location = given.suite_location;
  }
  return wanted;
}

}  // namespace

bool TestEnvironment::covers(const TestEnvironment& wanted) const {
  const auto has_release = [&](const auto& entry) {
    return against.contains(entry.first) && is_of_series(against.at(entry.first), entry.second);
  };
  const bool has_suite = agree(suite, wanted.suite) && max_failures <= wanted.max_failures &&
                         (suite_location == wanted.suite_location || suite_location == unrecorded);
  return agree(python, wanted.python) && std::ranges::all_of(wanted.against, has_release) &&
         (checks == wanted.checks || checks == unrecorded) && (wanted.suite.empty() || has_suite) &&
         changes == wanted.changes && has_all(wanted.leniencies, leniencies);
}

std::string TestEnvironment::fingerprint() const {
  return sys::fingerprint({checks, suite, std::to_string(max_failures), join(leniencies, " ")});
}

std::string TestEnvironment::place() const {
  std::string text = python == unrecorded ? "an unknown Python" : "Python " + python;
  for (const auto& [package, series] : against) text += fmt(" and {} {}", package, series);
  return text;
}

bool TestRun::supersedes(const TestRun& earlier) const {
  if (sha256 != earlier.sha256 || time <= earlier.time || outcome == Outcome::Unfinished) return false;
  const auto is_left_out = [this](const std::string& test) {
    return std::ranges::binary_search(left_out, test);
  };
  if (earlier.outcome == Outcome::Failed &&
      (variables != earlier.variables || std::ranges::any_of(earlier.failed_tests, is_left_out)))
    return false;
  const bool is_same_part = shard == earlier.shard && shards == earlier.shards;
  const bool is_repetition = is_same_part && environment == earlier.environment &&
                             planned == earlier.planned && gpu == earlier.gpu && emulated == earlier.emulated;
  if (outcome == Outcome::Failed || earlier.outcome == Outcome::Passed) {
    Strings repeated = passed_checks;
    append(repeated, failed_checks);
    const bool is_failure = outcome == Outcome::Failed;
    return outcome == earlier.outcome && is_repetition && awaiting_gpu <= earlier.awaiting_gpu &&
           (!is_failure || installed == earlier.installed) &&
           has_all(repeated, is_failure ? earlier.failed_checks : earlier.passed_checks);
  }
  if (outcome == Outcome::LackedGpu && earlier.outcome == Outcome::LackedGpu) return is_repetition;
  return (shards == 1 || is_same_part) && ran_on_same_machine(*this, earlier) &&
         has_all(passed_checks, earlier.failed_checks) && environment.covers(to_repeat(earlier, *this));
}

TestRun TestRun::published() const {
  constexpr std::string_view hashed = "the test #";
  TestRun run = *this;
  run.report = Value();
  run.variables.clear();
  if (!problems.empty()) run.problems = {"a problem outside the tests"};
  for (std::string& change : run.environment.changes) change = split_once(change, "=").first;
  // A test's id may hold a parameter from the environment.
  for (Strings* tests : {&run.failed_tests, &run.passed_tests, &run.left_out}) {
    for (std::string& test : *tests) {
      if (!test.starts_with(hashed)) test = fmt("{}{:.8}", hashed, sys::fingerprint({test}));
    }
    std::ranges::sort(*tests);
  }
  return run;
}

std::string TestRun::where() const {
  std::string text;
  if (!environment.suite.empty())
    text = environment.suite == unrecorded ? "a suite, " : fmt("the suite {}, ", environment.suite);
  if (shards > 1) text += fmt("shard {}/{}, ", shard, shards);
  TestEnvironment exact = environment;
  for (const auto& [package, version] : installed) exact.against[package] = version;
  text += "on " + exact.place();
  if (emulated) text += " under emulation";
  if (outcome != Outcome::Unfinished)
    text += gpu.empty() ? " without a GPU" : " with " + (gpu == unrecorded ? "a GPU" : gpu);
  if (environment.max_failures > 0)
    text += fmt(", allowing {}", count_of(static_cast<std::uint64_t>(environment.max_failures), "failure"));
  if (!variables.empty()) text += ", with the values that test.env then took from the shell";
  for (const Strings* options : {&environment.changes, &environment.leniencies}) {
    for (const std::string& option : *options) text += fmt(", {}", split_once(option, "=").first);
  }
  return text;
}

std::string TestRun::failure_text() const {
  Strings all = failed_checks;
  append(all, failed_tests);
  append(all, problems);
  if (all.empty())
    all.emplace_back(outcome == Outcome::Unfinished ? "the run did not finish" : "see its manifest");
  return fmt("{} ({})", abridged(all, 3), where());
}

}  // namespace wheelsmith::store
