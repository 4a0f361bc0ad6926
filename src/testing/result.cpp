#include "testing/result.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "base/error.hpp"
#include "base/json_mapping.hpp"
#include "base/text.hpp"

namespace wheelsmith::testing {

// NOLINTBEGIN(modernize-avoid-c-arrays, modernize-type-traits): the macros are nlohmann's.
// An outcome that is not known reads as the first.
NLOHMANN_JSON_SERIALIZE_ENUM(Outcome, {{Outcome::Failed, "failed"},
                                       {Outcome::Passed, "passed"},
                                       {Outcome::Flaky, "flaky"},
                                       {Outcome::Skipped, "skipped"},
                                       {Outcome::NotRun, "not_run"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Case::Kind, {{Case::Kind::Plain, "plain"},
                                          {Case::Kind::Smoke, "smoke"},
                                          {Case::Kind::MockGpu, "mock_gpu"},
                                          {Case::Kind::ExpectedFailure, "expected_failure"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Case, id, outcome, seconds, message, details, hint, needs_gpu,
                                                kind)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Result, wheel, sha256, variant, python, against, shard,
                                                recheck, had_gpu, lacks_required_gpu, imported, emulator,
                                                has_suite, suite_not_run, max_failures, problems,
                                                unused_skips, notes, system, seconds, checks, tests)
// NOLINTEND(modernize-avoid-c-arrays, modernize-type-traits)

namespace {

constexpr std::array all_outcomes = {Outcome::Passed, Outcome::Failed, Outcome::Flaky, Outcome::Skipped,
                                     Outcome::NotRun};

}  // namespace

Case Case::from_json(const Value& json) { return from_value<Case>(json); }

std::string name_of(Outcome outcome) { return Json(outcome); }

bool Result::check(std::string id, const std::function<Case()>& perform, Case::Kind kind) {
  const auto start = std::chrono::steady_clock::now();
  Case done;
  try {
    done = perform();
  } catch (const Rejected& error) {
    const auto [first_line, rest] = split_once(error.what(), "\n");
    done = {.outcome = Outcome::Failed, .message = std::string(first_line), .details = std::string(rest)};
  }
  done.id = std::move(id);
  done.kind = kind;
  done.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return checks.emplace_back(std::move(done)).outcome != Outcome::Failed;
}

std::vector<const Case*> Result::tests_that(Outcome outcome) const {
  std::vector<const Case*> found;
  for (const Case& test : tests) {
    if (test.outcome == outcome) found.push_back(&test);
  }
  return found;
}

bool Result::is_over_budget() const {
  return !recheck && std::cmp_greater(tests_that(Outcome::Failed).size(), max_failures);
}

bool Result::ok() const {
  return problems.empty() && !is_over_budget() && !find_by(checks, &Case::outcome, Outcome::Failed);
}

std::string Result::tally() const {
  Strings parts;
  for (const Outcome outcome : all_outcomes) {
    if (const size_t count = tests_that(outcome).size(); count > 0)
      parts.push_back(fmt("{} {}", count, replace_all(name_of(outcome), "_", " ")));
  }
  return join(parts, ", ");
}

Value Result::json() const {
  Value counts = Value::table({});
  for (const Outcome outcome : all_outcomes) counts.set(name_of(outcome), tests_that(outcome).size());
  Value json = to_value(*this);
  json.set("shard", Value::or_null(shard));
  json.set("emulator", Value::or_null(emulator));
  json.set("ok", ok());
  json.set("suite", has_suite ? Value(tally()) : Value());
  json.set("counts", counts);
  return json;
}

Result Result::from_json(const Value& json) { return from_value<Result>(json); }

}  // namespace wheelsmith::testing
