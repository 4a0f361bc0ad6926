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

/// A message about several files comes first, and each of the first few files gets a line.
std::string finding_text(const Finding& finding) {
  constexpr size_t most_files = 3;
  const Strings paths = paths_of(finding);
  if (paths.size() < 2) return fmt("    {}\n", located(finding));
  std::string text = fmt("    {}\n", printable(finding.message));
  const size_t shown = paths.size() > most_alike ? most_files : paths.size();
  for (const std::string& path : std::span(paths).first(shown)) text += fmt("      {}\n", printable(path));
  if (shown < paths.size()) text += fmt("      and {} more; --format json lists all\n", paths.size() - shown);
  return text;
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
    text += finding_text(*finding);
    if (!one_hint) text += "  " + advice("fix:", finding->hint);
  }
  if (group.size() > shown.size())
    text += fmt("    and {} more like these; --format json lists all\n", group.size() - shown.size());
  text += advice("why:", audit::find_validator(first.check)->why);
  return one_hint ? text + advice("fix:", first.hint) : text;
}

std::string waived_text(const audit::Result& result, const audit::Audited& wheel, const Style& style) {
  std::map<std::pair<std::string, std::string>, Strings> groups;
  for (const auto& [finding, reason] : result.waived) {
    if (finding.wheel_position == wheel.position) groups[{finding.check, reason}].push_back(located(finding));
  }
  std::string text;
  for (const auto& [key, findings] : groups) {
    text += fmt("  {} {}\n    {}\n    {} {}\n", style.dim("waived"), key.first, abridged(findings, 1),
                style.dim("because:"), printable(key.second));
  }
  return text;
}

/// `earlier` has the file name of the first wheel with each set of findings, which is printed only once.
std::string wheel_text(const audit::Result& result, const audit::Audited& wheel, const Style& style,
                       std::map<std::string, std::string>& earlier) {
  const audit::WheelSummary& summary = wheel.summary;
  std::string text =
      fmt("{} {}\n", wheel.ok ? style.green("ok") : style.red("FAILED"), style.bold(printable(summary.file)));
  if (wheel.compared_with) text += fmt("  compared with: {}\n", printable(predecessor_text(wheel)));
  if (summary.platform) text += fmt("  platform: {}\n", *summary.platform);
  if (!summary.gpu_targets.empty())
    text += fmt("  GPU code: {}\n", printable(join(summary.gpu_targets, ", ")));
  std::string findings;
  for (const auto& group : by_check(result.findings_of(wheel))) findings += group_text(group, style);
  findings += waived_text(result, wheel, style);
  const auto [first, is_new] = earlier.emplace(without_python(findings, summary), summary.file);
  text +=
      is_new || findings.empty() ? findings : fmt("  the same findings as {}\n", printable(first->second));
  if (!wheel.blocked.empty()) {
    text += fmt("  {} {} could not run: {}\n", style.yellow("blocked"),
                count_of(wheel.blocked.size(), "check"), abridged(wheel.blocked));
  }
  return text;
}

}  // namespace

std::string located(const Finding& finding) {
  return printable(finding.path.empty() ? finding.message : files_of(finding) + ": " + finding.message);
}

Strings paths_of(const Finding& finding) {
  return finding.path.empty() ? Strings() : mapped(finding.files, &Finding::File::path);
}

std::string scope_of(const recipe::Waiver& waiver) {
  return printable(fmt("{} for {}{}", waiver.check, abridged(waiver.paths, 3),
                       waiver.about == Strings{"*"} ? "" : ", about " + abridged(waiver.about, 3)));
}

std::string files_of(const Finding& finding) { return abridged(paths_of(finding), most_alike); }

std::string without_python(const std::string& text, const audit::WheelSummary& wheel) {
  const auto python = wheel.name ? pep::Python::parse(join(wheel.name->abis, ".")) : std::nullopt;
  return python ? replace_all(text, ".cpython-" + python->abi_tag().substr(2), "") : text;
}

std::string predecessor_text(const audit::Audited& wheel) {
  const std::string file = wheel.compared_with.value_or("");
  return file.empty() ? "nothing, since the baseline has no wheel of this variant and system" : file;
}

std::string totals(const audit::Result& result) {
  const bool has_sdist = std::ranges::any_of(
      result.wheels, [](const audit::Audited& each) { return pep::is_sdist_file(each.summary.file); });
  return fmt("{}, {}, {}", count_of(result.wheels.size(), has_sdist ? "file" : "wheel"),
             count_of(result.count(Severity::Error), "error"),
             count_of(result.count(Severity::Warning), "warning"));
}

std::vector<std::vector<const Finding*>> by_check(const std::vector<const Finding*>& findings) {
  std::vector<std::vector<const Finding*>> groups;
  for (const Finding* finding : findings) {
    if (groups.empty() || groups.back().front()->check != finding->check ||
        groups.back().front()->severity != finding->severity)
      groups.emplace_back();
    groups.back().push_back(finding);
  }
  return groups;
}

std::string audit_text(const audit::Result& result, const Style& style) {
  std::string text;
  std::map<std::string, std::string> earlier;
  for (const audit::Audited& wheel : result.wheels) text += wheel_text(result, wheel, style, earlier) + "\n";
  for (const recipe::Waiver& waiver : result.unused_waivers) {
    text += fmt("{} {} matched nothing\n", style.yellow("unused waiver:"), scope_of(waiver));
  }
  return text + fmt("{}: {}\n", result.ok() ? style.green("passed") : style.red("failed"), totals(result));
}

}  // namespace wheelsmith::report
