#include "report/plan_report.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"

namespace wheelsmith::report {
namespace {

Value dependency_json(const recipe::Dependency& dependency) {
  return Value::table({{"name", dependency.name},
                       {"version", dependency.version},
                       {"provider", dependency.provider},
                       {"variable", Value::or_null(dependency.variable)}});
}

}  // namespace

Value cell_json(const recipe::Cell& cell) {
  const recipe::Variant& variant = cell.variant;
  return Value::table({{"id", cell.id},
                       {"build", cell.build_name()},
                       {"variant", variant.name},
                       {"python", cell.python.text()},
                       {"arch", variant.arch()},
                       {"family", gpu::name_of(variant.family)},
                       {"toolkit", Value::or_null(variant.toolkit)},
                       {"targets", variant.target_names()},
                       {"machine", variant.machine},
                       {"project", Value::or_null(cell.project)},
                       {"version", Value::or_null(cell.full_version())},
                       {"channel", variant.channel},
                       {"optional", cell.is_optional},
                       {"env", Value::table(cell.build.environment)},
                       {"dependencies", mapped(cell.dependencies, dependency_json)},
                       {"patches", mapped(cell.patches, [](const recipe::Patch& patch) {
                          return patch.file.filename().string();
                        })}});
}

Value plan_json(const std::vector<recipe::Cell>& cells) {
  return Value::table({{"schema", 1}, {"cells", mapped(cells, cell_json)}});
}

Value plan_github(const std::vector<recipe::Cell>& cells) {
  // One job for each build. `--cell` takes a build's name too.
  const auto job_for = [](const recipe::Build& build) {
    Value job = cell_json(*build.cells.front());
    job.set("id", build.name);
    return job;
  };
  return Value::table({{"include", mapped(recipe::builds_of(cells), job_for)}});
}

std::string plan_text(const std::vector<recipe::Cell>& cells, const Style& style) {
  std::vector<Strings> rows = {{"cell", "python", "machine", "version", "targets", "dependencies"}};
  for (const recipe::Cell& cell : cells) {
    const Strings dependencies = mapped(
        cell.dependencies, [](const recipe::Dependency& it) { return fmt("{} {}", it.name, it.version); });
    rows.push_back({cell.id, cell.python.text(), cell.variant.machine, cell.full_version(),
                    join(mapped(cell.variant.targets, &gpu::Target::text), " "),
                    printable(join(dependencies, ", "))});
  }
  const std::string& project = cells.front().project;
  return table(rows, style) +
         fmt("\n{}{}\n", project.empty() ? "" : project + ": ", count_of(cells.size(), "cell"));
}

}  // namespace wheelsmith::report
