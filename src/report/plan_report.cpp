#include "report/plan_report.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "compile/compile.hpp"
#include "recipe/secrets.hpp"
#include "store/manifest.hpp"

namespace wheelsmith::report {
namespace {

Value dependency_json(const recipe::Dependency& dependency) {
  return Value::table({{"name", dependency.name},
                       {"version", dependency.version},
                       {"provider", dependency.provider},
                       {"variable", Value::or_null(dependency.variable)}});
}

/// An address may hold a login.
std::string shown(const std::string& text) { return store::without_credentials(text).text(); }

Value environment_json(const Value::Table& environment) {
  Value table = store::without_credentials(Value::table(environment));
  for (const auto& [name, value] : environment) {
    if (value.kind() == Value::Kind::Text && recipe::is_secret(name, value.text()))
      table.set(name, recipe::hidden_value);
  }
  return table;
}

Value output_json(const recipe::Output& output) {
  const bool is_sdist = output.kind == recipe::Output::Kind::Sdist;
  return Value::table({{"id", output.id()},
                       {"kind", name_of(output.kind)},
                       {"channel", output.channel()},
                       {"project", Value::or_null(output.project())},
                       {"targets", is_sdist ? Strings() : output.variant.target_names()},
                       {"cells", is_sdist ? Strings() : mapped(output.cells, &recipe::Cell::id)},
                       {"needs", output.needs}});
}

std::string requirements_text(const std::vector<recipe::Cell>& cells, const Style& style) {
  std::vector<std::pair<Strings, Strings>> groups;
  for (const recipe::Cell& cell : cells) {
    const Strings requirements = mapped(compile::known_requirements(cell), shown);
    auto* group = find_by(groups, &std::pair<Strings, Strings>::first, requirements);
    (group ? *group : groups.emplace_back(requirements, Strings())).second.push_back(cell.id);
  }
  std::string text;
  for (const auto& [requirements, ids] : groups) {
    if (requirements.empty()) continue;
    text += wrapped(groups.size() == 1 ? "every cell" : abridged(ids, 1), "  ", "  ");
    for (const std::string& requirement : requirements) text += wrapped(requirement, "    ", "      ");
  }
  return text.empty() ? text : "\n" + style.bold("Build requirements") + "\n" + text;
}

}  // namespace

std::string left_out_text(const recipe::LeftOut& group) {
  return fmt("left out, because {}: {}", group.reason, abridged(group.cells, 3));
}

Value cell_json(const recipe::Cell& cell) {
  const recipe::Variant& variant = cell.variant;
  return Value::table({{"id", cell.id},
                       {"build", cell.build_name()},
                       {"variant", variant.name},
                       {"python", cell.python.text()},
                       {"against", recipe::against_json(cell.against)},
                       {"arch", variant.arch()},
                       {"family", gpu::name_of(variant.family)},
                       {"toolkit", Value::or_null(variant.toolkit)},
                       {"targets", variant.target_names()},
                       {"machine", variant.machine},
                       {"project", Value::or_null(cell.project)},
                       {"version", Value::or_null(cell.full_version())},
                       {"channel", variant.channel},
                       {"optional", cell.is_optional},
                       {"env", environment_json(cell.build.environment)},
                       {"build_requires", mapped(compile::known_requirements(cell), shown)},
                       {"indexes", mapped(cell.indexes.all(), shown)},
                       {"dependencies", mapped(cell.dependencies, dependency_json)},
                       {"patches", mapped(cell.patches, [](const recipe::Patch& patch) {
                          return patch.file.filename().string();
                        })}});
}

Value plan_json(const std::vector<recipe::Cell>& cells, const std::vector<recipe::Output>& outputs,
                const std::vector<recipe::LeftOut>& left_out) {
  const auto group_json = [](const recipe::LeftOut& group) {
    return Value::table({{"cells", group.cells}, {"reason", group.reason}});
  };
  return Value::table({{"schema", 1},
                       {"cells", mapped(cells, cell_json)},
                       {"outputs", mapped(outputs, output_json)},
                       {"left_out", mapped(left_out, group_json)}});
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

std::string plan_text(const std::vector<recipe::Cell>& cells, const std::vector<recipe::LeftOut>& left_out,
                      const Style& style) {
  std::vector<Strings> rows = {{"cell", "python", "machine", "version", "targets", "dependencies"}};
  for (const recipe::Cell& cell : cells) {
    const Strings dependencies = mapped(
        cell.dependencies, [](const recipe::Dependency& it) { return fmt("{} {}", it.name, it.version); });
    rows.push_back({cell.id, cell.python.text(), cell.variant.machine,
                    std::string(trim(cell.variant.project + " " + cell.full_version())),
                    join(mapped(cell.variant.targets, &gpu::Target::text), " "),
                    printable(join(dependencies, ", "))});
  }
  const std::string project = cells.empty() ? "" : cells.front().project;
  std::string omissions = left_out.empty() ? "" : "\n";
  for (const recipe::LeftOut& group : left_out) omissions += wrapped(left_out_text(group), "", "  ");
  return (cells.empty() ? "" : table(rows, style)) + requirements_text(cells, style) + omissions +
         fmt("\n{}{}\n", project.empty() ? "" : project + ": ", count_of(cells.size(), "cell"));
}

}  // namespace wheelsmith::report
