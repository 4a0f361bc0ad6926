#include <map>

#include "audit/validator.hpp"
#include "report/audit_report.hpp"

namespace wheelsmith::report {
namespace {

using audit::Finding;
using audit::Severity;
constexpr size_t most_alike = 5;

std::string coloured(Severity severity, const Style& style) {
  if (severity == Severity::Error) return style.red(name_of(severity));
  return severity == Severity::Warning ? style.yellow(name_of(severity)) : style.dim(name_of(severity));
}

std::string located(const Finding& finding) {
  return printable(finding.path.empty() ? finding.message : finding.path + ": " + finding.message);
}

/// The findings of one check in one wheel share a heading and an explanation.
std::string group_text(const std::vector<const Finding*>& group, const Style& style) {
  const Finding& first = *group.front();
  const auto shown = std::span(group).first(std::min(group.size(), most_alike));
  const bool one_hint =
      std::ranges::all_of(shown, [&](const Finding* finding) { return finding->hint == first.hint; });
  const auto advice = [&](std::string_view label, std::string_view text) {
    return fmt("    {} {}\n", style.dim(label), printable(text));
  };

  std::string text = fmt("  {} {}\n", coloured(first.severity, style), style.bold(first.check));
  for (const Finding* finding : shown) {
    text += fmt("    {}\n", located(*finding));
    if (!one_hint) text += "  " + advice("fix:", finding->hint);
  }
  if (group.size() > shown.size())
    text += fmt("    and {} more like these; --format json lists all\n", group.size() - shown.size());
  text += advice("why:", audit::find_validator(first.check)->why);
  return one_hint ? text + advice("fix:", first.hint) : text;
}

std::string findings_text(const audit::Result& result, const std::string& wheel, const Style& style) {
  std::map<std::pair<int, std::string>, std::vector<const Finding*>> groups;
  for (const Finding& finding : result.findings) {
    if (finding.wheel == wheel)
      groups[{-static_cast<int>(finding.severity), finding.check}].push_back(&finding);
  }
  std::string text;
  for (const auto& [key, group] : groups) text += group_text(group, style);
  for (const auto& [finding, reason] : result.waived) {
    if (finding.wheel != wheel) continue;
    text += fmt("  {} {}: {}\n    {} {}\n", style.dim("waived"), finding.check, located(finding),
                style.dim("because:"), printable(reason));
  }
  return text;
}

std::string wheel_text(const audit::Result& result, const audit::WheelSummary& wheel, const Style& style) {
  std::string text =
      fmt("{} {}\n", wheel.ok ? style.green("ok") : style.red("FAILED"), style.bold(printable(wheel.file)));
  if (wheel.platform) text += fmt("  platform: {}\n", *wheel.platform);
  if (!wheel.gpu_targets.empty()) text += fmt("  GPU code: {}\n", printable(join(wheel.gpu_targets, ", ")));
  text += findings_text(result, wheel.file, style);
  if (!wheel.blocked.empty()) {
    text += fmt("  {} {} could not run: {}\n", style.yellow("blocked"),
                count_of(wheel.blocked.size(), "check"), abridged(wheel.blocked));
  }
  return text;
}

}  // namespace

std::string audit_text(const audit::Result& result, const Style& style) {
  std::string text;
  for (const audit::WheelSummary& wheel : result.wheels) text += wheel_text(result, wheel, style) + "\n";
  return text + fmt("{}: {}, {}, {}\n", result.ok ? style.green("passed") : style.red("failed"),
                    count_of(result.wheels.size(), "wheel"), count_of(result.count(Severity::Error), "error"),
                    count_of(result.count(Severity::Warning), "warning"));
}

}  // namespace wheelsmith::report
