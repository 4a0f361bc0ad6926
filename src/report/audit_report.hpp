#pragma once

#include <string>

#include "audit/audit.hpp"
#include "report/style.hpp"

namespace wheelsmith::report {

std::string audit_text(const audit::Result& result, const Style& style);
Value audit_json(const audit::Result& result);
/// Returns JUnit XML with a suite for each wheel and a case for each check.
std::string audit_junit(const audit::Result& result);
/// Returns a SARIF 2.1.0 document.
Value audit_sarif(const audit::Result& result);
/// Returns workflow commands, which GitHub Actions turns into annotations.
std::string audit_github(const audit::Result& result);
/// Returns one page that loads nothing else and runs no script. `what_has_run` has a text for each wheel.
std::string audit_html(const audit::Result& result, const Strings& what_has_run);

/// Returns "PATH: MESSAGE", safe to print.
std::string located(const audit::Finding& finding);
/// Returns all the files that a finding is about.
Strings paths_of(const audit::Finding& finding);
/// Returns the first few of those files as text.
std::string files_of(const audit::Finding& finding);
/// Says which wheel of the baseline it was compared with.
std::string predecessor_text(const audit::Audited& wheel);
/// Returns what a waiver covers, as in "rpath for pkg/*", safe to print.
std::string scope_of(const recipe::Waiver& waiver);
/// Removes a wheel's Python from the module names in a text, so that the wheels of a release compare equal.
std::string without_python(const std::string& text, const audit::WheelSummary& wheel);
/// Returns "2 wheels, 1 error, 0 warnings".
std::string totals(const audit::Result& result);
/// Splits the findings of a wheel by check.
std::vector<std::vector<const audit::Finding*>> by_check(const std::vector<const audit::Finding*>& findings);

}  // namespace wheelsmith::report
