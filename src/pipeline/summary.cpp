#include "pipeline/summary.hpp"

#include <map>

#include "base/text.hpp"
#include "base/wording.hpp"
#include "report/test_report.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::pipeline {
namespace {

using report::indented;

bool is_stopped(const CellResult& result) { return result.status == CellResult::Status::Stopped; }

std::string deadline_text(const std::vector<CellResult>& results) {
  if (std::ranges::none_of(results, is_stopped)) return "";
  const bool has_advanced = std::ranges::any_of(results, [](const CellResult& result) {
    return result.compile_cache.misses > 0 || !is_stopped(result) || result.stage != Stage::Compile;
  });
  std::string text = "The deadline has come. The same command goes on from here.\n";
  if (has_advanced) return text;
  return text +
         "No new file was compiled. If that repeats, give a longer deadline, and check that any shared cache "
         "answers.\n";
}

std::string list_text(std::string_view heading, const Strings& items, const report::Style& style) {
  std::string text = items.empty() ? "" : style.bold(heading) + "\n";
  for (const std::string& item : items) text += report::wrapped(item, "  ", "    ");
  return text;
}

std::string tools_text(const std::vector<CellResult>& results, const report::Style& style) {
  Strings used;
  Strings passed_over;
  for (const CellResult& result : results) {
    for (const toolchain::Tool& tool : result.tools) {
      add_unique(used, tool.text());
      for (const std::string& other : tool.passed_over) add_unique(passed_over, other);
    }
  }
  const std::string text =
      list_text("Built with", used, style) + list_text("Found but not used", passed_over, style);
  return text.empty() ? text : text + "\n";
}

/// Cells that failed alike, as all do over one bad patch, are told of once.
std::string failures_text(const std::vector<CellResult>& results, const report::Style& style) {
  std::string text;
  for (const CellResult& result : results) {
    if (result.ok() || is_stopped(result) || find_by(results, &CellResult::error, result.error) != &result)
      continue;
    Strings alike;
    for (const CellResult& other : results) {
      if (other.error == result.error) alike.push_back(other.id);
    }
    text += style.red(fmt("{}: {} failed", abridged(alike), name_of(result.stage))) + "\n" +
            indented(result.error, "  ");
    if (result.cause != Cause::None)
      text += style.yellow(report::wrapped(advice_for(result.cause), "  ", "  "));
    for (const auto& [label, path] :
         {std::pair("log", result.log), {"build tree", result.tree}, {"rejected wheel", result.wheel}}) {
      if (!path.empty()) text += fmt("  {} {}\n", style.dim(fmt("{}:", label)), path);
    }
    text += "\n";
  }
  return text;
}

Strings row_of(const CellResult& result, const report::Style& style) {
  const std::string time = fmt("{:.0f} s", result.seconds);
  if (is_stopped(result))
    return {result.id, style.yellow(fmt("stopped in {}", name_of(result.stage))), "", time, ""};
  if (result.ok() && !result.compile.shard.empty())
    return {result.id, style.green("shard " + result.compile.shard), "", time, "not run"};
  if (!result.ok()) return {result.id, style.red(fmt("{} failed", name_of(result.stage))), "", time, ""};
  const bool complete = result.stage == Stage::Test;
  return {result.id,
          style.green(complete ? std::string(name_of(result.status))
                               : fmt("stopped after {}", name_of(result.stage))),
          sys::is_file(result.wheel) ? human_size(fs::file_size(result.wheel)) : "", time,
          complete ? printable(result.tests) : "not run"};
}

std::string cells_text(const std::vector<CellResult>& results, const report::Style& style) {
  std::vector<Strings> rows = {{"cell", "result", "size", "time", "tests"}};
  for (const CellResult& result : results) rows.push_back(row_of(result, style));
  if (const std::string table = report::table(rows, style); report::width_of(table) <= report::line_width)
    return table + "\n";
  Strings tests;
  for (Strings& row : rows) {
    if (&row != rows.data() && !row.back().empty()) tests.push_back(row.front() + ": " + row.back());
    row.pop_back();
  }
  return report::table(rows, style) + "\n" + list_text("Tests", tests, style) + "\n";
}

Strings timed_stages() {
  return {stage_names.begin(), stage_names.begin() + std::to_underlying(Stage::Deliver)};
}

std::string times_text(const std::vector<CellResult>& results, const report::Style& style) {
  std::vector<Strings> rows = {{"seconds"}};
  append(rows.front(), timed_stages());
  rows.front().emplace_back("from the cache");
  for (const CellResult& result : results) {
    if (result.stage_seconds.size() <= 1) continue;
    Strings& row = rows.emplace_back(Strings{result.id});
    for (const std::string& stage : timed_stages())
      row.push_back(result.stage_seconds.contains(stage) ? fmt("{:.1f}", result.stage_seconds.at(stage))
                                                         : "-");
    const compile::CacheUse& use = result.compile_cache;
    const std::int64_t objects = use.hits + use.misses + use.uncached_total();
    row.push_back(objects == 0 ? "-" : fmt("{} of {}", use.hits, count_of(objects, "object")));
  }
  if (rows.size() == 1) return "";
  if (const std::string table = report::table(rows, style); report::width_of(table) <= report::line_width)
    return table + "\n";
  Strings items;
  for (size_t row = 1; row < rows.size(); ++row) {
    Strings parts;
    for (size_t i = 1; i < rows[row].size(); ++i) {
      if (rows[row][i] != "-") parts.push_back(fmt("{} {}", rows.front()[i], rows[row][i]));
    }
    items.push_back(fmt("{}: {}", rows[row].front(), join(parts, ", ")));
  }
  return list_text("Seconds", items, style) + "\n";
}

std::string uncached_text(const std::vector<CellResult>& results, const report::Style& style) {
  Strings items;
  for (const CellResult& result : results) {
    const Strings reasons = mapped(result.compile_cache.uncached, [](const auto& entry) {
      return fmt("{} ({})", count_of(entry.second, "compile"), replace_all(entry.first, "_", " "));
    });
    if (!reasons.empty()) items.push_back(fmt("{}: {}", result.id, join(reasons, ", ")));
  }
  return items.empty() ? "" : list_text("Could not be cached", items, style) + "\n";
}

/// Cells that ran a stage again for the same reason are told of once.
std::string reruns_text(const std::vector<CellResult>& results, const report::Style& style) {
  Strings items;
  for (const std::string& stage : timed_stages()) {
    std::map<std::string, Strings> by_reason;
    for (const CellResult& result : results) {
      if (result.ran_again.contains(stage)) by_reason[result.ran_again.at(stage)].push_back(result.id);
    }
    for (const auto& [reason, cells] : by_reason)
      items.push_back(fmt("{} of {}: {}", stage, abridged(cells), reason));
  }
  return items.empty() ? "" : list_text("Run again", items, style) + "\n";
}

/// A wheel's name alone may fill a line, so a folder that does not fit before it stands above it.
std::string wheels_text(const std::vector<CellResult>& results, const report::Style& style) {
  std::map<fs::path, Strings> by_folder;
  std::string paths;
  for (const CellResult& result : results) {
    Paths wheels = {result.wheel};
    append(wheels, result.further_wheels);
    for (const fs::path& wheel : wheels) {
      Strings& names = by_folder[wheel.parent_path()];
      if (!result.ok() || wheel.empty() || contains(names, wheel.filename().native())) continue;
      names.push_back(wheel.filename());
      paths += indented(wheel.native(), "  ");
    }
  }
  if (paths.empty()) return "";
  if (report::width_of(paths) <= report::line_width) return style.bold("Wheels") + "\n" + paths + "\n";
  std::string text;
  for (const auto& [folder, names] : by_folder)
    text += list_text("Wheels in " + printable(folder.native()), names, style);
  return text + "\n";
}

/// One check of the audit can give a large wheel dozens of warnings, which would bury the others.
std::string warnings_text(const std::vector<CellResult>& results, const report::Style& style) {
  constexpr size_t most_alike = 3;
  Strings warnings;
  for (const CellResult& result : results) {
    for (const std::string& warning : result.warnings) add_unique(warnings, warning);
  }
  std::string text;
  const auto add = [&](const std::string& warning) {
    text += report::wrapped(warning, style.yellow("warning:") + " ", "  ");
  };
  std::map<std::string_view, size_t> by_check;
  for (const std::string& warning : warnings) {
    const std::string_view check = split_once(warning, ": ").first;
    if (check.contains(' ') || ++by_check[check] <= most_alike) add(warning);
  }
  for (const auto& [check, count] : by_check) {
    if (count > most_alike) add(fmt("{} has {} more; --format json lists all", check, count - most_alike));
  }
  return text;
}

}  // namespace

std::string summary_text(const std::vector<CellResult>& results, const report::Style& style) {
  if (results.empty()) return "there is nothing to build\n";
  const std::string text = tools_text(results, style) + failures_text(results, style) +
                           report::failure_groups_text(test_results_of(results), style) +
                           reruns_text(results, style) + times_text(results, style) +
                           uncached_text(results, style) + compiles_text(results, style) +
                           cells_text(results, style) + wheels_text(results, style) +
                           warnings_text(results, style) + deadline_text(results);
  return text + fmt("{} of {} passed\n", std::ranges::count_if(results, &CellResult::ok),
                    count_of(results.size(), "cell"));
}

}  // namespace wheelsmith::pipeline
