
#include "base/format.hpp"
#include "base/html.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "report/markdown.hpp"
#include "report/test_report.hpp"

namespace wheelsmith::report {
namespace {

using testing::Case;
using testing::Outcome;
using testing::Result;

/// A comment on a pull request has room for 65,536 characters.
constexpr size_t most_listed = 40;

std::string block(std::string_view text) { return "\n" + indented(trim(text), "      ") + "\n"; }

std::string list(Strings items) {
  if (const size_t count = items.size(); count > most_listed) {
    items.resize(most_listed);
    items.push_back(fmt("and {} more", count - most_listed));
  }
  return "- " + join(items, "\n- ") + "\n";
}

std::string item_for(const Case* test) {
  return markdown_code(test->id) + (test->message.empty() ? "" : ": " + markdown_code(test->message)) +
         (test->hint.empty() ? "" : "\n" + block(test->hint));
}

std::string markdown_section(const std::string& heading, const Strings& items) {
  return items.empty() ? "" : fmt("\n**{} ({})**\n\n{}", heading, items.size(), list(items));
}

std::string details_of(const Result& result) {
  const auto check_item = [](const Case& check) {
    return fmt("{}: {}", replace_all(name_of(check.outcome), "_", " "), item_for(&check));
  };
  const auto tests = [&](Outcome outcome) { return mapped(result.tests_that(outcome), item_for); };
  const auto first_line = [](const std::string& text) { return markdown_code(split_once(text, "\n").first); };
  return fmt("\n<details{}><summary>{}</summary>\n", result.ok() ? "" : " open",
             Html(printable(title_of(result))).markup()) +
         markdown_section("Problems", mapped(result.problems, first_line)) +
         markdown_section(result.recheck ? "Still failing" : "Failed", tests(Outcome::Failed)) +
         (result.recheck ? markdown_section("Now passing", tests(Outcome::Passed)) : "") +
         markdown_section("Flaky", tests(Outcome::Flaky)) +
         markdown_section("Checks", mapped(result.checks, check_item)) +
         markdown_section("Not run", tests(Outcome::NotRun)) +
         markdown_section("Skipped", tests(Outcome::Skipped)) +
         markdown_section("Skips that match no test", mapped(result.unused_skips, markdown_code)) +
         fmt("\nSHA-256: `{}`\n\n</details>\n", result.sha256);
}

std::string systems_table(const TestResults& results) {
  std::vector<std::pair<std::string, Strings>> rows;
  for (const Result& result : results) {
    for (const auto& [name, value] : result.system.fields()) {
      auto* row = find_by(rows, &std::pair<std::string, Strings>::first, name);
      add_unique((row ? *row : rows.emplace_back(name, Strings())).second, markdown_code(value.text()));
    }
  }
  std::string text = "\n| Tested with | |\n|---|---|\n";
  for (const auto& [name, values] : rows) text += fmt("| {} | {} |\n", name, join(values, ", "));
  return text;
}

}  // namespace

std::string test_markdown(const TestResults& results) {
  std::string text = fmt("## Wheel tests {}\n\n| Wheel | Result | Tests | Duration |\n|---|---|---|---|\n",
                         std::ranges::all_of(results, &Result::ok) ? "passed" : "failed");
  for (const Result& result : results)
    text += fmt("| {} | {} | {} | {:.0f} s |\n", markdown_code(title_of(result)),
                result.ok() ? "passed" : "**failed**", verdict_of(result), result.seconds);
  for (const FailureGroup& group : group_failures(results))
    text += fmt("\n**{}**\n\n{}", Html(printable(group.heading)).markup(),
                list(mapped(group.tests, markdown_code)));
  text += systems_table(results);
  for (const Result& result : results) text += details_of(result);
  return text;
}

}  // namespace wheelsmith::report
