#include "testing/result.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wheelsmith::testing {
namespace {

constexpr std::array outcome_names = {"passed", "failed", "flaky", "skipped", "not_run"};

double rounded(double seconds) { return std::round(seconds * 1000) / 1000; }

Value case_json(const Case& test) {
  Value json =
      Value::table({{"id", test.id}, {"outcome", name_of(test.outcome)}, {"seconds", rounded(test.seconds)}});
  for (const auto& [key, text] :
       {std::pair("message", test.message), {"details", test.details}, {"hint", test.hint}}) {
    if (!text.empty()) json.set(key, text);
  }
  if (test.needs_gpu) json.set("needs_gpu", true);
  return json;
}

}  // namespace

Case Case::from_json(const Value& json) {
  const auto* const name = std::ranges::find(outcome_names, json["outcome"].text());
  if (name == outcome_names.end()) json.refuse("a test has no known outcome");
  return {.id = json["id"].text(),
          .outcome = static_cast<Outcome>(name - outcome_names.begin()),
          .message = json["message"].text(),
          .details = json["details"].text(),
          .hint = json["hint"].text(),
          .seconds = json["seconds"].real(),
          .needs_gpu = json["needs_gpu"].flag()};
}

std::string_view name_of(Outcome outcome) { return outcome_names.at(static_cast<size_t>(outcome)); }

bool Result::check(std::string id, const std::function<Case()>& perform) {
  const auto start = std::chrono::steady_clock::now();
  Case done;
  try {
    done = perform();
  } catch (const Rejected& error) {
    const auto [first_line, rest] = split_once(error.what(), "\n");
    done = {.outcome = Outcome::Failed, .message = std::string(first_line), .details = std::string(rest)};
  }
  done.id = std::move(id);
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
  return !is_recheck && std::cmp_greater(tests_that(Outcome::Failed).size(), max_failures);
}

bool Result::ok() const {
  return problems.empty() && !is_over_budget() && !find_by(checks, &Case::outcome, Outcome::Failed);
}

std::string Result::tally() const {
  Strings parts;
  for (size_t i = 0; i < outcome_names.size(); ++i) {
    if (const size_t count = tests_that(static_cast<Outcome>(i)).size(); count > 0)
      parts.push_back(fmt("{} {}", count, replace_all(outcome_names.at(i), "_", " ")));
  }
  return join(parts, ", ");
}

Value Result::json() const {
  Value counts = Value::table({});
  for (size_t i = 0; i < outcome_names.size(); ++i)
    counts.set(outcome_names.at(i), tests_that(static_cast<Outcome>(i)).size());
  return Value::table({{"ok", ok()},
                       {"wheel", wheel},
                       {"sha256", sha256},
                       {"variant", variant},
                       {"python", python},
                       {"against", against},
                       {"shard", Value::or_null(shard)},
                       {"recheck", is_recheck},
                       {"had_gpu", had_gpu},
                       {"lacks_required_gpu", lacks_required_gpu},
                       {"imported", imported},
                       {"emulator", Value::or_null(emulator)},
                       {"suite", has_suite ? Value(tally()) : Value()},
                       {"suite_not_run", suite_awaits_gpu},
                       {"counts", counts},
                       {"max_failures", max_failures},
                       {"problems", problems},
                       {"unused_skips", unused_skips},
                       {"notes", notes},
                       {"system", system},
                       {"seconds", rounded(seconds)},
                       {"checks", mapped(checks, case_json)},
                       {"tests", mapped(tests, case_json)}});
}

Result Result::from_json(const Value& json) {
  return {.wheel = json["wheel"].text(),
          .sha256 = json["sha256"].text(),
          .variant = json["variant"].text(),
          .python = json["python"].text(),
          .against = json["against"],
          .shard = json["shard"].text(),
          .is_recheck = json["recheck"].flag(),
          .has_suite = !json["suite"].is_null(),
          .suite_awaits_gpu = json["suite_not_run"].flag(),
          .had_gpu = json["had_gpu"].flag(),
          .lacks_required_gpu = json["lacks_required_gpu"].flag(),
          .imported = json["imported"].texts(),
          .emulator = json["emulator"].text(),
          .checks = mapped(json["checks"].items(), Case::from_json),
          .tests = mapped(json["tests"].items(), Case::from_json),
          .max_failures = json["max_failures"].integer(),
          .problems = json["problems"].texts(),
          .unused_skips = json["unused_skips"].texts(),
          .notes = json["notes"].texts(),
          .system = json["system"],
          .seconds = json["seconds"].real()};
}

}  // namespace wheelsmith::testing
