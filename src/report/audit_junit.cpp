#include "base/wording.hpp"
#include "report/audit_report.hpp"
#include "report/junit.hpp"

namespace wheelsmith::report {
namespace {

Element case_for(const audit::Result& result, const audit::Audited& wheel, const std::string& check) {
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
  return junit_case(wheel.summary.file, check, failing ? "failure" : "", failing ? located(*failing) : "",
                    details);
}

Element suite_for(const audit::Result& result, const audit::Audited& wheel) {
  std::vector<Element> cases =
      mapped(wheel.ran, [&](const std::string& check) { return case_for(result, wheel, check); });
  for (const std::string& check : wheel.blocked)
    cases.push_back(junit_case(wheel.summary.file, check, "skipped",
                               "blocked: a part of the wheel that it needs is unreadable"));
  // What blocked them may have been ignored or waived, but the wheel still fails.
  if (!wheel.ok && std::ranges::none_of(result.findings_of(wheel), &audit::Finding::fails))
    cases.push_back(junit_case(wheel.summary.file, "blocked checks", "failure", abridged(wheel.blocked)));
  return junit_suite(wheel.summary.file, std::move(cases));
}

}  // namespace

std::string audit_junit(const audit::Result& result) {
  return to_xml({.name = "testsuites",
                 .attributes = {{"name", "wheelsmith audit"}},
                 .children = mapped(result.wheels,
                                    [&](const audit::Audited& wheel) { return suite_for(result, wheel); })});
}

}  // namespace wheelsmith::report
