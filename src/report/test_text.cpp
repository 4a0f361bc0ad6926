#include <map>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "recipe/against.hpp"
#include "report/test_report.hpp"

namespace wheelsmith::report {
namespace {

using testing::Case;
using testing::Outcome;
using testing::Result;

std::string line_for(const Case& test) {
  return indented(test.message.empty() ? test.id : fmt("{}: {}", test.id, test.message), "  ");
}

std::string section(const std::string& heading, const std::string& body) {
  return body.empty() ? "" : fmt("\n{}\n{}", heading, body);
}

std::string lines_for(const std::vector<const Case*>& tests, size_t detail_lines = 0) {
  std::string text;
  for (const Case* test : tests) {
    text += line_for(*test);
    if (detail_lines > 0 && !test->details.empty())
      text += indented(last_lines(test->details, detail_lines), "    | ");
    if (!test->hint.empty()) text += indented(trim(test->hint), "    ");
  }
  return text;
}

std::string by_reason(const std::vector<const Case*>& tests) {
  constexpr size_t most_shown = 12;
  std::map<std::string, Strings> groups;
  for (const Case* test : tests)
    groups[test->message.empty() ? "no reason given" : test->message].push_back(test->id);
  std::string text;
  for (auto& [reason, ids] : groups) {
    if (const size_t count = ids.size(); count > most_shown) {
      ids.resize(most_shown);
      ids.back() = fmt("and {} more", count - most_shown + 1);
    }
    text += indented(reason, "  ") + indented(join(ids, "\n"), "    ");
  }
  return text;
}

std::string list_of(const Strings& items) { return items.empty() ? "" : indented(join(items, "\n"), "  "); }

std::string wheel_checks_text(const Result& result, const Style& style) {
  std::string text;
  for (const Case& check : result.checks) {
    const std::string word = fmt("{:8}", replace_all(name_of(check.outcome), "_", " "));
    std::string painted = check.outcome == Outcome::Failed ? style.red(word) : style.yellow(word);
    if (check.outcome == Outcome::Passed) painted = style.green(word);
    text += "  " + painted + line_for(check).substr(2);
    if (check.outcome == Outcome::Failed && !check.details.empty())
      text += indented(check.details, "          ");
  }
  return text;
}

std::string tested_wheel_text(const Result& result, const Style& style) {
  const auto failed = result.tests_that(Outcome::Failed);
  std::string text =
      style.bold(printable(result.wheel)) +
      (result.python.empty()
           ? ""
           : fmt(" ({}, Python {}{})", printable(result.variant), result.python,
                 result.against.is_null() ? "" : ", " + printable(recipe::against_text(result.against)))) +
      "\n" + wheel_checks_text(result, style) +
      section(style.yellow("Skipped"), by_reason(result.tests_that(Outcome::Skipped))) +
      section(style.yellow("Not run"), by_reason(result.tests_that(Outcome::NotRun))) +
      section(style.yellow("Flaky: these failed, and passed when run again"),
              lines_for(result.tests_that(Outcome::Flaky)));
  if (result.recheck) {
    text += section("Still failing", lines_for(failed)) +
            section(style.green("These now pass, so their skips can go"),
                    lines_for(result.tests_that(Outcome::Passed)));
  } else {
    // With many failures, their names matter more than their tracebacks.
    text += section(style.red("Failed"), lines_for(failed, failed.size() <= 5 ? 20 : 0));
  }
  return text + section(style.yellow("Skips that match no test"), list_of(result.unused_skips)) +
         section("Notes", list_of(result.notes)) + section(style.red("Problems"), list_of(result.problems)) +
         fmt("\n{}: {} ({:.0f} s)\n", result.ok() ? style.green("PASSED") : style.red("FAILED"),
             verdict_of(result), result.seconds);
}

}  // namespace

std::string test_failures_text(const Result& result) {
  Strings parts = result.problems;
  for (const Case& check : result.checks) {
    if (check.outcome == Outcome::Failed)
      parts.emplace_back(trim(fmt("{}: {}\n{}", check.id, check.message, check.details)));
  }
  if (const auto failed = result.tests_that(Outcome::Failed); !failed.empty())
    parts.emplace_back(trim(fmt("{} failed:\n{}", count_of(failed.size(), "test"), lines_for(failed))));
  return join(parts, "\n");
}

Strings test_warnings(const Result& result) {
  Strings warnings = mapped(result.unused_skips,
                            [](const std::string& entry) { return "a skip matches no test: " + entry; });
  for (const Case* test : result.tests_that(Outcome::Failed))
    warnings.push_back("failed, within the budget: " + test->id);
  if (result.suite_not_run)
    warnings.emplace_back(
        "the suite did not run, because all of it needs a GPU; run `wheelsmith test -r RECIPE` on a machine "
        "with one");
  for (const Case* test : result.tests_that(Outcome::Flaky)) warnings.push_back("flaky: " + test->id);
  for (const Case& check : result.checks) {
    if (check.outcome == Outcome::NotRun && !check.needs_gpu)
      warnings.push_back(fmt("{} was not run: {}", check.id, check.message));
  }
  return warnings;
}

std::string failure_groups_text(const TestResults& results, const Style& style) {
  std::string text;
  for (const FailureGroup& group : group_failures(results))
    text += style.red(printable(group.heading)) + "\n" + list_of(group.tests) + "\n";
  return text;
}

std::string test_text(const TestResults& results, const Style& style) {
  std::string text =
      join(mapped(results, [&](const Result& result) { return tested_wheel_text(result, style); }), "\n");
  if (results.size() == 1) return text;
  return fmt("{}\n{}{} of {} passed\n", text, failure_groups_text(results, style),
             std::ranges::count_if(results, &Result::ok), count_of(results.size(), "wheel"));
}

}  // namespace wheelsmith::report
