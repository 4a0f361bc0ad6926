#include <pugixml.hpp>
#include <sstream>

#include "base/wording.hpp"
#include "report/audit_report.hpp"

namespace wheelsmith::report {
namespace {

struct Counts {
  size_t failures = 0;
  size_t skipped = 0;
};

void add_case(pugi::xml_node suite, const audit::Result& result, const audit::Audited& wheel,
              const std::string& check, Counts& counts) {
  pugi::xml_node test = suite.append_child("testcase");
  test.append_attribute("classname") = printable(wheel.digest.file);
  test.append_attribute("name") = check;
  if (contains(wheel.blocked, check)) {
    test.append_child("skipped").append_attribute("message") =
        "blocked: a part of the wheel that it needs is unreadable";
    ++counts.skipped;
    return;
  }
  std::string details;
  const audit::Finding* failing = nullptr;
  for (const audit::Finding* finding : result.findings_of(wheel)) {
    if (finding->check != check) continue;
    details += std::string(name_of(finding->severity)) + ": " + located(*finding) +
               "\n  fix: " + printable(finding->hint) + "\n";
    if (!failing && finding->fails) failing = finding;
  }
  for (const auto& [finding, reason] : result.waived) {
    if (finding.wheel_position == wheel.position && finding.check == check)
      details += "waived: " + located(finding) + "\n  because: " + printable(reason) + "\n";
  }
  if (failing) {
    pugi::xml_node failure = test.append_child("failure");
    failure.append_attribute("message") = located(*failing);
    failure.text() = details;
    ++counts.failures;
  } else if (!details.empty()) {
    test.append_child("system-out").text() = details;
  }
}

}  // namespace

std::string audit_junit(const audit::Result& result) {
  pugi::xml_document document;
  pugi::xml_node suites = document.append_child("testsuites");
  suites.append_attribute("name") = "wheelsmith audit";
  for (const audit::Audited& wheel : result.wheels) {
    pugi::xml_node suite = suites.append_child("testsuite");
    Strings checks = wheel.ran;
    append(checks, wheel.blocked);
    Counts counts;
    for (const std::string& check : checks) add_case(suite, result, wheel, check, counts);
    if (!wheel.ok && counts.failures == 0) {
      // What blocked them was ignored or waived, but the wheel still fails.
      checks.emplace_back("blocked checks");
      pugi::xml_node test = suite.append_child("testcase");
      test.append_attribute("name") = checks.back();
      test.append_child("failure").append_attribute("message") = abridged(wheel.blocked);
      ++counts.failures;
    }
    suite.append_attribute("name") = printable(wheel.digest.file);
    suite.append_attribute("tests") = checks.size();
    suite.append_attribute("failures") = counts.failures;
    suite.append_attribute("errors") = 0;
    suite.append_attribute("skipped") = counts.skipped;
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace wheelsmith::report
