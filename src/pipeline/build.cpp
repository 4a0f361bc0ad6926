#include "pipeline/build.hpp"

#include <map>
#include <set>

#include "audit/options.hpp"
#include "base/wording.hpp"
#include "compile/compile.hpp"
#include "compile/supervisor.hpp"
#include "pipeline/task_runner.hpp"
#include "pipeline/test_stage.hpp"
#include "recipe/output.hpp"
#include "sys/deadline.hpp"
#include "sys/parallel.hpp"

namespace wheelsmith::pipeline {

namespace {

/// The recorder holds compilers back by itself. But a build that has never been seen may not go through it.
unsigned jobs_that_fit(const Request& request, const store::Fetcher& fetcher) {
  std::uint64_t each = 1;
  std::set<std::string> variants;
  for (const recipe::Cell& cell : request.cells) {
    if (cell.build.memory_per_job > each && variants.insert(cell.pinned_variant()).second &&
        !compile::has_known_costs(cell, fetcher.cache, request.shared_cache))
      each = cell.build.memory_per_job;
  }
  const std::uint64_t memory = sys::usable_memory();
  const auto jobs = static_cast<unsigned>(std::clamp<std::uint64_t>(memory / each, 1, request.jobs));
  if (jobs < request.jobs)
    fetcher.progress->say(fmt("{} of memory is free, and a job may take {}, so {} will run at a time",
                              human_size(memory), human_size(each), jobs));
  return jobs;
}

Strings doubts_about_axes(const recipe::Cell& cell, const policy::Policy& policy) {
  Strings warnings;
  for (recipe::Against against : cell.against) {
    const std::string meant = close_to(against.package, policy.config.names_in("frameworks"));
    if (!meant.empty() && !find_by(cell.against, &recipe::Against::package, meant))
      warnings.push_back(
          fmt("nothing is known of {} in [matrix.against]; did you mean '{}'?", against.package, meant));
    against.version = against.built_against();
    if (const std::string obstacle = against.excluded_by(compile::known_requirements(cell));
        !obstacle.empty())
      warnings.push_back(fmt("the cells for {} {} cannot be built, since the build also requires {}",
                             against.package, against.version, obstacle));
  }
  return warnings;
}

}  // namespace

Strings check_cells(const std::vector<recipe::Cell>& cells, const store::Cache& cache,
                    const policy::Policy& policy) {
  Strings warnings;
  std::map<Paths, recipe::SkipsByCondition> lists;
  for (const recipe::Cell& cell : cells) {
    audit::Options::for_cell(cell, policy).validate();
    if (!lists.contains(cell.test.skips))
      lists.emplace(cell.test.skips, read_skip_lists(cell.test.skips, cache, policy));
    const auto here = recipe::ConditionContext::of(cell);
    for (const std::string& warning : lists.at(cell.test.skips).lapsing(here, policy.gpus))
      add_unique(warnings, warning);
    for (const policy::Arch& arch : cell.outputs.slim) {
      if (arch.family == cell.variant.family && !recipe::has_code_for(cell.variant, arch, policy.gpus))
        add_unique(warnings,
                   fmt("{} is not slimmed for {}, which it has no code for", cell.variant.name, arch.label));
    }
    for (const std::string& warning : doubts_about_axes(cell, policy)) add_unique(warnings, warning);
  }
  return warnings;
}

std::vector<testing::Result> test_results_of(const std::vector<CellResult>& results) {
  std::vector<testing::Result> tested;
  for (const CellResult& result : results) {
    if (result.tested) tested.push_back(*result.tested);
  }
  return tested;
}

std::vector<CellResult> build(const Request& request, const toolchain::Provisioner& provisioner) {
  const unsigned jobs = request.only_checks ? request.jobs : jobs_that_fit(request, provisioner.fetcher());

  // A tenth of the memory is left to the build tools, and as time to notice a compiler that grows.
  const compile::RunResources resources = {.limits = {.jobs = jobs, .memory = sys::usable_memory() / 10 * 9},
                                           .shared_cache = request.shared_cache,
                                           .shard = request.shard};
  Shared shared = {.request = request, .provisioner = provisioner, .resources = &resources};
  // All at once and in one order, since cells use one another's wheels and two runs must not wait for each
  // other.
  std::set<fs::path> folders;
  for (const recipe::Cell& cell : request.cells) folders.insert(work_folder(cell, shared));
  const auto locks = mapped(folders, [](const fs::path& folder) { return sys::FileLock(folder / "lock"); });

  Scheduler scheduler(plan_tasks(request.cells, request.until), jobs);
  TaskRunner runner(scheduler.tasks(), shared);
  execute(scheduler, jobs, [&](const Scheduler::Start& start) { return runner.perform(start); });
  const sys::DeadlineGrace to_report;
  return mapped(request.cells, [&](const recipe::Cell& cell) { return runner.result_of(cell, scheduler); });
}

std::vector<CellResult> deliver_unchanged(Request request, const toolchain::Provisioner& provisioner) {
  request.only_checks = true;
  const std::vector<CellResult> checked = build(request, provisioner);
  std::vector<CellResult> unchanged;
  for (const recipe::Build& group : recipe::builds_of(request.cells)) {
    const std::vector<CellResult> results = mapped(
        group.cells, [&](const recipe::Cell* cell) { return *find_by(checked, &CellResult::id, cell->id); });
    if (std::ranges::all_of(results, &CellResult::ok)) append(unchanged, results);
  }
  return unchanged;
}

}  // namespace wheelsmith::pipeline
