#include "pipeline/workflow_jobs.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "compile/framework_check.hpp"
#include "pipeline/task_graph.hpp"

namespace wheelsmith::pipeline {
namespace {

Value job_for(const JobGroup& group, const std::string& machine) {
  const auto is_optional = [](const recipe::Cell* cell) { return cell->is_optional; };
  return Value::table({{"id", group.id},
                       {"runner", machine == "aarch64" ? "ubuntu-24.04-arm" : "ubuntu-24.04"},
                       {"optional", std::ranges::all_of(group.cells, is_optional)}});
}

}  // namespace

std::vector<JobGroup> job_groups(const std::vector<recipe::Cell>& cells) {
  const std::vector<Task> tasks = plan_tasks(cells, Stage::Compile);
  std::vector<JobGroup> groups;
  std::map<const recipe::Cell*, size_t> group_of_maker;
  for (const Task& task : tasks) {
    if (task.stage != Stage::Compile) continue;
    if (task.after.empty()) groups.push_back({.id = recipe::path_safe(task.maker->pinned_variant())});
    group_of_maker[task.maker] =
        task.after.empty() ? groups.size() - 1 : group_of_maker.at(tasks[task.after.front()].maker);
  }
  for (const Task& task : tasks) {
    if (task.stage == Stage::Setup) groups[group_of_maker.at(task.maker)].cells.push_back(task.cell);
  }
  return groups;
}

std::int64_t shards_for(const recipe::Cell& cell, SourceCounts sources) {
  if (const Value& given = cell.resolved["workflow"]["shards"]; !given.is_null())
    return std::max<std::int64_t>(given.integer(), 1);
  // A kernel file is taken to need a minute for each target, and a host file a tenth of one. A shard should
  // keep a runner's four cores busy for twenty minutes, or its set-up is not worth the while.
  constexpr std::int64_t minutes_of_a_shard = 80;
  constexpr std::int64_t most_shards = 8;
  const std::int64_t minutes =
      (sources.gpu_files * std::ssize(cell.variant.targets)) + (sources.host_files / 10);
  return std::min((minutes / minutes_of_a_shard) + 1, most_shards);
}

std::string workflow_matrices(const std::vector<recipe::Cell>& cells, const std::optional<Lock>& lock,
                              const policy::Config& config) {
  const std::vector<JobGroup> groups = job_groups(cells);
  if (groups.size() > most_jobs_in_a_matrix)
    fail("the plan needs {} jobs, and GitHub runs at most {} in a matrix; split the recipe", groups.size(),
         most_jobs_in_a_matrix);
  std::vector<std::int64_t> shards = mapped(groups, [&](const JobGroup& group) {
    const recipe::Cell& first = *group.cells.front();
    return shards_for(first, lock ? lock->source_counts(first) : SourceCounts());
  });
  while (
      std::cmp_greater(std::ranges::fold_left(shards, std::int64_t{0}, std::plus()), most_jobs_in_a_matrix))
    --*std::ranges::max_element(shards);

  Value::List compiles;
  Value::List tests;
  for (size_t i = 0; i < groups.size(); ++i) {
    const recipe::Cell& first = *groups[i].cells.front();
    const bool can_cross = compile::obstacle_to_cross_build(first, config).empty();
    Value compile = job_for(groups[i], can_cross ? "x86_64" : first.variant.machine);
    compile.set("cells", join(mapped(groups[i].cells, &recipe::Cell::id), ","));
    for (std::int64_t shard = 1; shard <= shards[i]; ++shard) {
      compile.set("shard", shards[i] == 1 ? "" : fmt("{}/{}", shard, shards[i]));
      compiles.push_back(compile);
    }
    tests.push_back(job_for(groups[i], first.variant.machine));
    tests.back().set("arch", first.variant.arch());
  }
  return fmt("compiles={}\ntests={}\n", to_json_line(compiles), to_json_line(tests));
}

}  // namespace wheelsmith::pipeline
