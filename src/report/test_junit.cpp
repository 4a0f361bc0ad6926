#include "base/format.hpp"
#include "base/text.hpp"
#include "report/junit.hpp"
#include "report/test_report.hpp"

namespace wheelsmith::report {
namespace {

using testing::Outcome;

Element element_for(const testing::Case& test, const std::string& group, const std::string& name) {
  Element element = junit_case(group, name);
  if (test.outcome == Outcome::Failed)
    element = junit_case(group, name, "failure", test.message,
                         std::string(trim(test.details + "\n\n" + test.hint)));
  if (test.outcome == Outcome::Skipped) element = junit_case(group, name, "skipped", test.message);
  if (test.outcome == Outcome::NotRun)
    element = junit_case(group, name, "skipped", "not run: " + test.message);
  if (test.outcome == Outcome::Flaky)
    element = junit_case(group, name, "flakyFailure", test.message, test.details);
  element.attributes.emplace_back("time", fmt("{:.3f}", test.seconds));
  return element;
}

/// Named as pytest names it: "unit/test_nn.py::TestNN::test_a[1]" is in the class "unit.test_nn.TestNN".
Element element_for_test(const testing::Case& test) {
  const size_t last = test.id.substr(0, test.id.find('[', test.id.find("::"))).rfind("::");
  if (last == std::string::npos) return element_for(test, "", test.id);
  const std::string group = replace_all(
      replace_all(replace_all(test.id.substr(0, last) + "::", ".py::", "::"), "::", "."), "/", ".");
  return element_for(test, group.substr(0, group.size() - 1), test.id.substr(last + 2));
}

Element test_suite_for(const testing::Result& result) {
  std::vector<Element> cases = mapped(result.tests, element_for_test);
  // Checks that pass would only blur the suite's own counts.
  for (const testing::Case& check : result.checks) {
    if (!result.has_suite || check.outcome == Outcome::Failed || check.kind == testing::Case::Kind::Smoke)
      cases.push_back(element_for(check, "wheelsmith", check.id));
  }
  for (const std::string& problem : result.problems)
    cases.push_back(junit_case("wheelsmith", "the run as a whole", "error",
                               std::string(split_once(problem, "\n").first), problem));
  Element suite = junit_suite(title_of(result), std::move(cases));
  suite.attributes.emplace_back("time", fmt("{:.3f}", result.seconds));
  return suite;
}

}  // namespace

std::string test_junit(const TestResults& results) {
  return to_xml({.name = "testsuites",
                 .attributes = {{"name", "wheelsmith test"}},
                 .children = mapped(results, test_suite_for)});
}

}  // namespace wheelsmith::report
