#pragma once

#include <string>

#include "audit/audit.hpp"
#include "report/style.hpp"

namespace wheelsmith::report {

std::string audit_text(const audit::Result& result, const Style& style);
Value audit_json(const audit::Result& result);
/// A suite for each wheel, and a case for each check.
std::string audit_junit(const audit::Result& result);
/// SARIF 2.1.0.
Value audit_sarif(const audit::Result& result);
/// Workflow commands, which GitHub Actions turns into annotations.
std::string audit_github(const audit::Result& result);
/// One page that loads nothing else and runs no script. `what_has_run` is in step with the wheels.
std::string audit_html(const audit::Result& result, const Strings& what_has_run);

/// "PATH: MESSAGE", safe to print.
std::string located(const audit::Finding& finding);
/// All the files that a finding is about, and the first few of them as text.
Strings paths_of(const audit::Finding& finding);
std::string files_of(const audit::Finding& finding);
/// "2 wheels, 1 error, 0 warnings"
std::string totals(const audit::Result& result);
/// Splits the findings of a wheel by check.
std::vector<std::vector<const audit::Finding*>> by_check(const std::vector<const audit::Finding*>& findings);

}  // namespace wheelsmith::report
