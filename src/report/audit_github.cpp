#include "audit/validator.hpp"
#include "report/audit_report.hpp"

namespace wheelsmith::report {
namespace {

/// The lines must be printable already. The runner also reads "##[" anywhere in a line as a command.
std::string annotation(std::string_view level, std::string_view title, const Strings& lines) {
  const auto escaped = [](const std::string& line) {
    return replace_all(replace_all(line, "%", "%25"), "##[", "## [");
  };
  return fmt("::{} title={}::{}\n", level, title, join(mapped(lines, escaped), "%0A"));
}

}  // namespace

std::string audit_github(const audit::Result& result) {
  constexpr size_t most_alike = 10;
  std::string text;
  for (const audit::Audited& wheel : result.wheels) {
    // One for each check, since GitHub shows only the first few of a step.
    for (const auto& group : by_check(result.findings_of(wheel))) {
      const audit::Finding& first = *group.front();
      Strings lines = {printable(wheel.summary.file)};
      for (const audit::Finding* finding : std::span(group).first(std::min(group.size(), most_alike)))
        lines.push_back(located(*finding));
      if (group.size() > most_alike) lines.push_back(fmt("and {} more", group.size() - most_alike));
      lines.push_back("fix: " + printable(first.hint));
      const std::string_view level =
          first.severity == audit::Severity::Note ? "notice" : name_of(first.severity);
      text += annotation(first.fails ? "error" : level, first.check, lines);
    }
    if (!wheel.blocked.empty())
      text +=
          annotation("warning", "blocked checks", {printable(wheel.summary.file), join(wheel.blocked, ", ")});
  }
  for (const auto& [finding, reason] : result.waived) {
    text += annotation("notice", "waived " + finding.check,
                       {printable(finding.wheel), located(finding), printable(reason)});
  }
  for (const recipe::Waiver& waiver : result.unused_waivers)
    text += annotation("notice", "unused waiver", {scope_of(waiver)});
  return text + fmt("{}: {}\n", result.ok() ? "passed" : "failed", totals(result));
}

}  // namespace wheelsmith::report
