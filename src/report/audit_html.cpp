#include <set>

#include "audit/validator.hpp"
#include "base/shipped.hpp"
#include "report/audit_report.hpp"
#include "report/treemap.hpp"

namespace wheelsmith::report {
namespace {

using audit::Audited;
using audit::WheelSummary;

Html tag(std::string_view name, const Html& content, const std::string& style_class = "") {
  return Html::element(name, content,
                       style_class.empty() ? Html::Attributes() : Html::Attributes{{"class", style_class}});
}

Html verdict(bool ok) { return tag("span", ok ? "passed" : "failed", ok ? "passed" : "failed"); }
Html scrolling_table(const Html& rows) { return tag("div", tag("table", rows), "scrolls"); }
std::string anchor_of(const Audited& wheel) { return fmt("wheel-{}", wheel.position); }

std::string release_name(const WheelSummary& wheel) {
  const auto& name = wheel.name;
  if (!name) return wheel.file;
  return fmt("{} {} on {}", name->project(), name->version_and_label(), wheel.system);
}

/// A row for each version and system, and a column for each Python.
Html release_matrix(const audit::Result& result) {
  std::set<std::string> columns;
  std::map<std::string, std::map<std::string, Html>> rows;
  for (const Audited& wheel : result.wheels) {
    const auto& name = wheel.summary.name;
    std::string column = name ? join(name->abis, ".") : "unknown";
    if (name && !pep::Python::parse(column)) column = fmt("{}-{}", join(name->interpreters, "."), column);
    columns.insert(column);
    rows[release_name(wheel.summary)][column] +=
        Html::element("a", verdict(wheel.ok), {{"href", "#" + anchor_of(wheel)}}) + " " +
        tag("span", human_size(wheel.summary.size), "dim") + " ";
  }
  Html heading = tag("th", "release");
  for (const std::string& column : columns) heading += tag("th", column);
  Html table = tag("tr", heading);
  for (auto& [release, cells] : rows) {
    Html row = tag("td", release);
    for (const std::string& column : columns) row += tag("td", cells[column]);
    table += tag("tr", row);
  }
  return scrolling_table(table);
}

Html tests_table(const audit::Result& result, const Strings& what_has_run) {
  Html rows;
  for (const Audited& wheel : result.wheels) {
    const std::string& text = what_has_run.at(wheel.position);
    if (!text.empty()) rows += tag("tr", tag("td", wheel.summary.file) + tag("td", text));
  }
  return rows.markup().empty() ? Html() : tag("h2", "What has run") + scrolling_table(rows);
}

Html finding_item(const audit::Finding& finding, const Html& more) {
  return tag(
      "li", (finding.path.empty() ? Html() : tag("code", files_of(finding)) + ": ") + finding.message + more);
}

Html findings(const audit::Result& result, const Audited& wheel) {
  Html all;
  for (const auto& group : by_check(result.findings_of(wheel))) {
    const audit::Validator& validator = *audit::find_validator(group.front()->check);
    const std::string severity(name_of(group.front()->severity));
    Html items;
    for (const audit::Finding* finding : group) {
      items += finding_item(
          *finding, finding->hint == validator.fix ? Html() : tag("div", "Fix: " + finding->hint, "dim"));
    }
    const Html content = tag("summary", tag("b", severity, severity) + " " + tag("code", validator.id) +
                                            tag("span", fmt(" ({})", group.size()), "dim")) +
                         tag("ul", items) + tag("p", fmt("{} Fix: {}.", validator.why, validator.fix), "dim");
    all += Html::element(
        "details", content,
        group.front()->fails && group.size() <= 10 ? Html::Attributes{{"open", ""}} : Html::Attributes());
  }
  for (const auto& [finding, reason] : result.waived) {
    if (finding.wheel_position != wheel.position) continue;
    all += tag("details", tag("summary", tag("b", "waived", "note") + " " + tag("code", finding.check) +
                                             tag("span", ": " + reason, "dim")) +
                              tag("ul", finding_item(finding, {})));
  }
  if (!wheel.blocked.empty())
    all += tag("details", tag("summary", tag("b", "blocked", "warning") + " " +
                                             count_of(wheel.blocked.size(), "check")) +
                              tag("p", join(wheel.blocked, ", ")));
  return all;
}

Html gpu_coverage(const Audited& wheel) {
  if (wheel.summary.gpu_libraries.empty()) return {};
  Strings columns = wheel.summary.gpu_targets;
  const Strings promised = mapped(wheel.promised, &gpu::Target::name);
  for (const std::string& target : promised) add_unique(columns, target);
  Html heading = tag("th", "library");
  for (const std::string& column : columns)
    heading += tag("th", contains(promised, column) ? tag("u", column) : Html(column));
  Html table = tag("tr", heading);
  for (const WheelSummary::GpuLibrary& library : wheel.summary.gpu_libraries) {
    Html row = tag("td", library.path, library.is_own ? "" : "dim");
    for (const std::string& column : columns) {
      const auto found = library.containers_with.find(column);
      if (found == library.containers_with.end()) {
        row += tag("td", "");
      } else {
        row += tag("td", fmt("{}/{}", found->second, library.containers),
                   found->second == library.containers ? "all" : "some");
      }
    }
    table += tag("tr", row);
  }
  return tag("h3", "GPU coverage") + scrolling_table(table) +
         tag("p",
             "How many of a library's fat binaries have code for each target. Promised targets are "
             "underlined; compute_ is PTX.",
             "dim");
}

Html gpu_sizes(const audit::SizeReport& sizes) {
  if (sizes.targets.empty()) return {};
  const auto largest = std::max<std::uint64_t>(
      1, std::ranges::max(sizes.targets, {}, &audit::SizeReport::Target::packed).packed);
  const auto bar = [&](std::uint64_t bytes, const char* kind) {
    return Html::element(
        "span", "",
        {{"class", kind},
         {"style", fmt("width:{:.1f}%", 100.0 * static_cast<double>(bytes) / static_cast<double>(largest))}});
  };
  Html table =
      tag("tr", tag("th", "target") + tag("th", "in the wheel") + tag("th", "installed") + tag("th", ""));
  for (const audit::SizeReport::Target& target : sizes.targets) {
    table += tag("tr", tag("td", target.label) + tag("td", human_size(target.packed)) +
                           tag("td", human_size(target.size)) +
                           tag("td",
                               bar(target.packed - target.packed_in_vendors_libraries, "gpu") +
                                   bar(target.packed_in_vendors_libraries, "other"),
                               "bar"));
  }
  return tag("h3", "Megabytes by GPU target") + scrolling_table(table) +
         tag("p",
             "Sizes in the wheel are estimates. A grey bar is code in vendors' libraries, which slim never "
             "edits.",
             "dim");
}

Html savings(const audit::SizeReport& sizes, std::uint64_t wheel_size) {
  if (sizes.savings.empty()) return {};
  Html table = tag("tr", tag("th", "with") + tag("th", "saves about") + tag("th", "leaves about"));
  for (const audit::SizeReport::Saving& saving : sizes.savings) {
    table += tag("tr", tag("td", saving.how()) + tag("td", human_size(saving.bytes)) +
                           tag("td", human_size(wheel_size - std::min(wheel_size, saving.bytes))));
  }
  return tag("h3", "What could be saved") + scrolling_table(table);
}

/// All that a wheel's section says, apart from its Python and its exact sizes.
std::string likeness(const audit::Result& result, const Audited& wheel) {
  const WheelSummary& summary = wheel.summary;
  const std::string text =
      fmt("{} {} {} {} {}", release_name(summary), wheel.ok, summary.platform.value_or(""),
          findings(result, wheel).markup(), gpu_coverage(wheel).markup());
  const bool is_for_one_python = summary.name && pep::Python::parse(join(summary.name->abis, "."));
  return is_for_one_python ? without_python(text, summary) : text + summary.file;
}

/// The wheels of a matrix that differ only in their Python, and by at most a fiftieth in size, are shown
/// once.
std::vector<std::vector<const Audited*>> groups_of_alike(const audit::Result& result) {
  constexpr std::uint64_t tolerance = 50;
  std::vector<std::vector<const Audited*>> groups;
  Strings likenesses;
  for (const Audited& wheel : result.wheels) {
    likenesses.push_back(likeness(result, wheel));
    const auto is_alike = [&](const std::vector<const Audited*>& group) {
      const auto [least, most] = std::minmax(group.front()->summary.size, wheel.summary.size);
      return likenesses[group.front()->position] == likenesses.back() &&
             most - least <= std::max(most / tolerance, mebibyte / 8);
    };
    auto* group = find_by(groups, is_alike, true);
    (group ? *group : groups.emplace_back()).push_back(&wheel);
  }
  return groups;
}

Html wheel_section(const audit::Result& result, const std::vector<const Audited*>& alike) {
  const Audited& wheel = *alike.front();
  const WheelSummary& summary = wheel.summary;
  std::string facts = fmt("{}, {} installed. {} ran.", human_size(summary.size),
                          human_size(summary.unpacked_size), count_of(wheel.ran.size(), "check"));
  if (summary.platform) facts += fmt(" Its contents allow {}.", *summary.platform);
  if (wheel.compared_with) facts += fmt(" It was compared with {}.", predecessor_text(wheel));
  Html others;
  for (const Audited* other : std::span(alike).subspan(1))
    others += Html::element("li", other->summary.file, {{"id", anchor_of(*other)}});
  if (alike.size() > 1)
    others = tag("p", "These have the same findings and GPU code, and about the same size:", "dim") +
             tag("ul", others);
  const Html sizes =
      summary.parts.empty() ? Html() : tag("h3", "Where the megabytes go") + treemap(summary.parts);
  return Html::element("section",
                       tag("h2", verdict(wheel.ok) + " " + summary.file) + tag("p", facts, "dim") + others +
                           findings(result, wheel) + gpu_coverage(wheel) + sizes + gpu_sizes(wheel.sizes) +
                           savings(wheel.sizes, summary.size),
                       {{"id", anchor_of(wheel)}});
}

}  // namespace

std::string audit_html(const audit::Result& result, const Strings& what_has_run) {
  Html body = tag("h1", "Audit " + verdict(result.ok())) + tag("p", totals(result)) + release_matrix(result) +
              tests_table(result, what_has_run);
  for (const recipe::Waiver& waiver : result.unused_waivers)
    body += tag("p", "Unused waiver: " + scope_of(waiver), "warning");
  for (const auto& alike : groups_of_alike(result)) body += wheel_section(result, alike);
  return Html::page("wheelsmith audit", shipped("src/report/audit.css"), body);
}

}  // namespace wheelsmith::report
