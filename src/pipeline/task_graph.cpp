#include "pipeline/task_graph.hpp"

#include <map>

#include "base/error.hpp"

namespace wheelsmith::pipeline {
namespace {

/// Returns each variant's oldest Python, and then the others.
std::vector<recipe::Build> in_starting_order(std::vector<recipe::Build> builds) {
  std::ranges::stable_sort(builds, {},
                           [](const recipe::Build& build) { return build.cells.front()->python; });
  std::map<std::string, std::string> firsts;
  for (const recipe::Build& build : builds)
    firsts.try_emplace(build.cells.front()->pinned_variant(), build.name);
  std::ranges::stable_partition(builds, [&](const recipe::Build& build) {
    return firsts.at(build.cells.front()->pinned_variant()) == build.name;
  });
  return builds;
}

}  // namespace

Stage stage_named(std::string_view name) {
  const auto* const found = std::ranges::find(stage_names, name);
  if (found == stage_names.end()) fail("there is no stage '{}'", name);
  return static_cast<Stage>(found - stage_names.begin());
}

std::vector<Task> plan_tasks(const std::vector<recipe::Cell>& cells, Stage until) {
  std::vector<Task> tasks;
  std::map<std::pair<std::string, Stage>, size_t> first_of_variant;
  for (const recipe::Build& build : in_starting_order(recipe::builds_of(cells))) {
    const recipe::Cell* maker = build.cells.front();
    const auto add = [&](Stage stage, const std::string& name, const recipe::Cell* cell,
                         std::vector<size_t> needs) {
      tasks.push_back({.id = fmt("{}:{}", name_of(stage), name),
                       .stage = stage,
                       .cell = cell,
                       .maker = maker,
                       .needs = std::move(needs)});
      return tasks.size() - 1;
    };
    std::vector<size_t> of_cells =
        mapped(build.cells, [&](const recipe::Cell* cell) { return add(Stage::Setup, cell->id, cell, {}); });
    size_t wheel = of_cells.front();
    for (const Stage stage : {Stage::Compile, Stage::Repair, Stage::Audit}) {
      if (stage > until) break;
      wheel = add(stage, build.name, maker, {wheel});
      // The first Python compiles the objects, and packs the libraries, that the others find in the cache.
      const size_t first =
          first_of_variant.try_emplace({maker->pinned_variant(), stage}, wheel).first->second;
      if (first != wheel && stage != Stage::Audit) tasks.back().after = {first};
    }
    for (size_t i = 0; until == Stage::Test && i < of_cells.size(); ++i)
      of_cells[i] = add(Stage::Test, build.cells[i]->id, build.cells[i], {of_cells[i], wheel});
    of_cells.push_back(wheel);
    if (until >= Stage::Audit) add(Stage::Deliver, build.name, maker, of_cells);
  }
  return tasks;
}

Value tasks_json(const std::vector<Task>& tasks) {
  const auto ids = [&](const std::vector<size_t>& edges) {
    return mapped(edges, [&](size_t index) { return tasks[index].id; });
  };
  return mapped(tasks, [&](const Task& task) {
    return Value::table({{"id", task.id},
                         {"stage", name_of(task.stage)},
                         {"cell", task.cell->id},
                         {"build", task.cell->build_name()},
                         {"needs", ids(task.needs)},
                         {"after", ids(task.after)}});
  });
}

}  // namespace wheelsmith::pipeline
