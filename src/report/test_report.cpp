#include "report/test_report.hpp"

#include <map>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "recipe/against.hpp"

namespace wheelsmith::report {
namespace {

using testing::Outcome;
/// The Pythons of each variant.
using Cells = std::map<std::string, std::set<std::string>>;

std::string describe(const Cells& failing, const Cells& all) {
  std::map<std::string, Strings> variants_by_pythons;
  for (const auto& [variant, pythons] : failing) {
    const bool is_every = pythons == all.at(variant) && pythons.size() > 1;
    variants_by_pythons[is_every ? "every Python" : "Python " + join({pythons.begin(), pythons.end()}, ", ")]
        .push_back(variant);
  }
  const auto part = [&](const auto& entry) {
    const bool is_every = entry.second.size() == all.size() && all.size() > 1;
    return fmt("on {} for {}", is_every ? "every variant" : join(entry.second, " and "), entry.first);
  };
  return join(mapped(variants_by_pythons, part), ", and ");
}

}  // namespace

std::vector<FailureGroup> group_failures(const TestResults& results) {
  Cells all;
  std::map<std::string, Cells> by_test;
  for (const testing::Result& result : results) {
    if (result.python.empty() || results.size() == 1) continue;
    const std::string variant = result.variant + recipe::id_part(recipe::against_from_json(result.against));
    all[variant].insert(result.python);
    for (const auto* cases : {&result.checks, &result.tests}) {
      for (const testing::Case& test : *cases) {
        if (test.outcome == Outcome::Failed) by_test[test.id][variant].insert(result.python);
      }
    }
  }
  std::map<Cells, Strings> by_cells;
  for (const auto& [test, cells] : by_test) by_cells[cells].push_back(test);
  std::vector<FailureGroup> groups = mapped(by_cells, [&](const auto& entry) {
    const Strings& tests = entry.second;
    return FailureGroup{.heading = fmt("{} fail{} {}", count_of(tests.size(), "test"),
                                       tests.size() == 1 ? "s" : "", describe(entry.first, all)),
                        .tests = tests};
  });
  std::ranges::stable_sort(groups, std::greater(),
                           [](const FailureGroup& group) { return group.tests.size(); });
  return groups;
}

std::string title_of(const testing::Result& result) {
  return result.wheel + (result.against.is_null() ? "" : " with " + recipe::against_text(result.against));
}

std::string verdict_of(const testing::Result& result) {
  std::string text = result.tally();
  const testing::Case* failed = find_by(result.checks, &testing::Case::outcome, testing::Outcome::Failed);
  if (failed && !result.has_suite) return fmt("the check '{}' failed", printable(failed->id));
  if (result.tests.empty()) text = result.has_suite ? "no test ran" : "no suite was run";
  if (result.suite_not_run) text = "the suite did not run, because all of it needs a GPU";
  if (!result.shard.empty()) text += ", in shard " + result.shard;
  if (result.max_failures > 0 && !result.recheck) text += fmt("; at most {} may fail", result.max_failures);
  return text;
}

Value test_json(const TestResults& results) {
  const auto group_json = [](const FailureGroup& group) {
    return Value::table({{"summary", group.heading}, {"tests", group.tests}});
  };
  return Value::table({{"schema", 1},
                       {"ok", std::ranges::all_of(results, &testing::Result::ok)},
                       {"wheels", mapped(results, &testing::Result::json)},
                       {"failure_groups", mapped(group_failures(results), group_json)}});
}

}  // namespace wheelsmith::report
