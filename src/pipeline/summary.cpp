#include "pipeline/summary.hpp"

#include <cmath>
#include <map>

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "report/test_report.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::pipeline {
namespace {

using report::indented;

constexpr std::array status_names = {"built", "unchanged", "failed", "error"};

std::string_view status_name(const CellResult& result) {
  return status_names.at(static_cast<size_t>(result.status));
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
    if (result.ok() || find_by(results, &CellResult::error, result.error) != &result) continue;
    Strings alike;
    for (const CellResult& other : results) {
      if (other.error == result.error) alike.push_back(other.id);
    }
    text +=
        style.red(fmt("{}: {} failed", abridged(alike), result.stage)) + "\n" + indented(result.error, "  ");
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
  if (!result.ok()) return {result.id, style.red(fmt("{} failed", result.stage)), "", time, ""};
  const bool complete = result.stage == name_of(Stage::Test);
  return {result.id,
          style.green(complete ? std::string(status_name(result)) : "stopped after " + result.stage),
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
  Strings stages = {"setup"};
  append(stages, Strings(stage_names.begin(), stage_names.end()));
  return stages;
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
    const compile::CacheUse& use = result.cache_use;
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
    const Strings reasons = mapped(result.cache_use.uncached, [](const auto& entry) {
      return fmt("{} ({})", count_of(entry.second, "compile"), replace_all(entry.first, "_", " "));
    });
    if (!reasons.empty()) items.push_back(fmt("{}: {}", result.id, join(reasons, ", ")));
  }
  return items.empty() ? "" : list_text("Could not be cached", items, style) + "\n";
}

Value in_tenths(double seconds) { return std::round(seconds * 10) / 10; }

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

Value cell_json(const CellResult& result) {
  Value stage_seconds = Value::table({});
  for (const auto& [stage, seconds] : result.stage_seconds) stage_seconds.set(stage, in_tenths(seconds));
  Value uncached = Value::table({});
  for (const auto& [reason, count] : result.cache_use.uncached) uncached.set(reason, count);
  return Value::table(
      {{"id", result.id},
       {"ok", result.ok()},
       {"status", status_name(result)},
       {"stage", result.stage},
       {"error", Value::or_null(result.error)},
       {"cause", Value::or_null(std::string(wheelsmith::name_of(result.cause)))},
       {"retry_can_help", can_retry_help(result.cause)},
       {"wheel", Value::or_null(result.wheel)},
       {"further_wheels", Strings(result.further_wheels.begin(), result.further_wheels.end())},
       {"log", Value::or_null(result.log)},
       {"tree", Value::or_null(result.tree)},
       {"tests", Value::or_null(result.tests)},
       {"warnings", result.warnings},
       {"tools", mapped(result.tools, &toolchain::Tool::json)},
       {"seconds", in_tenths(result.seconds)},
       {"stage_seconds", stage_seconds},
       {"compile_cache", Value::table({{"hits", result.cache_use.hits},
                                       {"misses", result.cache_use.misses},
                                       {"uncached", uncached}})}});
}

CellResult cell_result_from(const Value& json) {
  const auto tool_from = [](const Value& tool) {
    return toolchain::Tool{.name = tool["name"].text(),
                           .version = tool["version"].text(),
                           .origin = tool["origin"].text(),
                           .path = tool["path"].text(),
                           .passed_over = tool["passed_over"].texts()};
  };
  const auto* const status = std::ranges::find(status_names, json["status"].text());
  if (status == status_names.end()) json.refuse("a cell has no known status");
  CellResult result = {.id = json["id"].text(),
                       .status = static_cast<CellResult::Status>(status - status_names.begin()),
                       .stage = json["stage"].text(),
                       .error = json["error"].text(),
                       .cause = cause_named(json["cause"].text()),
                       .wheel = json["wheel"].text(),
                       .log = json["log"].text(),
                       .tree = json["tree"].text(),
                       .tools = mapped(json["tools"].items(), tool_from),
                       .warnings = json["warnings"].texts(),
                       .tests = json["tests"].text(),
                       .seconds = json["seconds"].real(),
                       .cache_use = {.hits = json["compile_cache"]["hits"].integer(),
                                     .misses = json["compile_cache"]["misses"].integer()}};
  append(result.further_wheels, json["further_wheels"].texts());
  for (const auto& [stage, seconds] : json["stage_seconds"].fields())
    result.stage_seconds[stage] = seconds.real();
  for (const auto& [reason, count] : json["compile_cache"]["uncached"].fields())
    result.cache_use.uncached[reason] = count.integer();
  return result;
}

}  // namespace

std::string summary_text(const std::vector<CellResult>& results, const report::Style& style) {
  Strings warnings;
  for (const CellResult& result : results) {
    for (const std::string& warning : result.warnings) add_unique(warnings, warning);
  }
  std::string text = tools_text(results, style) + failures_text(results, style) +
                     report::failure_groups_text(test_results_of(results), style) +
                     times_text(results, style) + uncached_text(results, style) + cells_text(results, style) +
                     wheels_text(results, style);
  for (const std::string& warning : warnings)
    text += report::wrapped(warning, style.yellow("warning:") + " ", "  ");
  return text + fmt("{} of {} passed\n", std::ranges::count_if(results, &CellResult::ok),
                    count_of(results.size(), "cell"));
}

std::vector<CellResult> reported_results(const fs::path& summary, const fs::path& tests) {
  try {
    const Value document = parse_json(sys::read_file(summary), summary);
    std::vector<CellResult> results = mapped(document["cells"].items(), cell_result_from);
    const Value report = sys::is_file(tests) ? parse_json(sys::read_file(tests), tests) : Value();
    for (const Value& wheel : report["wheels"].items()) {
      const testing::Result tested = testing::Result::from_json(wheel);
      const std::string abi = pep::Python::parse(tested.python).transform(&pep::Python::abi_tag).value_or("");
      for (CellResult& result : results) {
        if (result.id.ends_with(
                fmt("{}-{}", recipe::id_part(recipe::against_from_json(tested.against)), abi)))
          result.tested = tested;
      }
    }
    return results;
  } catch (const Error&) {
    return {};
  }
}

std::vector<CellResult> for_each_cell(const recipe::Build& build, CellResult failure) {
  return mapped(build.cells, [&](const recipe::Cell* cell) {
    failure.id = cell->id;
    return failure;
  });
}

std::string cell_ids(const recipe::Build& build) {
  return join(mapped(build.cells, [](const recipe::Cell* cell) { return cell->id; }), ",");
}

Value summary_json(const std::vector<CellResult>& results) {
  return Value::table({{"schema", 1},
                       {"ok", std::ranges::all_of(results, &CellResult::ok)},
                       {"cells", mapped(results, cell_json)}});
}

}  // namespace wheelsmith::pipeline
