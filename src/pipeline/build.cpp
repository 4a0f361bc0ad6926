#include "pipeline/build.hpp"

#include <map>
#include <set>

#include "audit/options.hpp"
#include "base/wording.hpp"
#include "compile/compile.hpp"
#include "pipeline/cell_run.hpp"
#include "pipeline/test_stage.hpp"
#include "recipe/output.hpp"
#include "sys/parallel.hpp"

namespace wheelsmith::pipeline {

namespace {

unsigned jobs_that_fit(const Request& request, Progress& progress) {
  std::uint64_t each = 1;
  for (const recipe::Cell& cell : request.cells) each = std::max(each, cell.build.memory_per_job);
  const std::uint64_t memory = sys::usable_memory();
  const auto jobs = static_cast<unsigned>(std::clamp<std::uint64_t>(memory / each, 1, request.jobs));
  if (jobs < request.jobs)
    progress.say(fmt("{} of memory is free, and a job may take {}, so {} will run at a time",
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
  const unsigned jobs = jobs_that_fit(request, *provisioner.fetcher().progress);

  Shared shared = {.request = request, .provisioner = provisioner};
  // All at once and in one order, since cells use one another's wheels and two runs must not wait for each
  // other.
  std::set<fs::path> folders;
  for (const recipe::Cell& cell : request.cells) folders.insert(work_folder(cell, shared));
  const auto locks = mapped(folders, [](const fs::path& folder) { return sys::FileLock(folder / "lock"); });

  // A cell waits only for older Pythons of its variant, which start before it.
  std::vector<const recipe::Cell*> by_python =
      mapped(request.cells, [](const recipe::Cell& cell) { return &cell; });
  std::ranges::stable_sort(by_python, {}, &recipe::Cell::python);
  std::map<std::string, CellRun> runs;
  std::map<std::string, std::vector<const CellRun*>> by_variant;
  std::vector<CellRun*> queue;
  std::vector<CellRun*> followers;
  for (const recipe::Cell* cell : by_python) {
    std::vector<const CellRun*>& elders = by_variant[cell->pinned_variant()];
    CellRun& run = runs.try_emplace(cell->id, *cell, shared, elders).first->second;
    (elders.empty() ? queue : followers).push_back(&run);
    if (!elders.empty()) runs.at(elders.front()->result().id).lead(*cell);
    elders.push_back(&run);
  }
  const size_t leaders = queue.size();
  append(queue, followers);
  sys::parallel_for(queue.size(), jobs, [&](size_t i) {
    queue[i]->run(
        static_cast<unsigned>(std::max<size_t>(1, jobs / (i < leaders ? leaders : followers.size()))));
  });
  for (CellRun* run : queue) run->deliver_shared_wheel(queue);
  return mapped(request.cells, [&](const recipe::Cell& cell) { return runs.at(cell.id).result(); });
}

}  // namespace wheelsmith::pipeline
