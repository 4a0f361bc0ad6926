#include "pipeline/build.hpp"

#include <set>

#include "audit/options.hpp"
#include "base/wording.hpp"
#include "pipeline/cell_run.hpp"
#include "pipeline/test_stage.hpp"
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

}  // namespace

Strings check_cells(const std::vector<recipe::Cell>& cells, const store::Cache& cache,
                    const policy::Policy& policy) {
  Strings warnings;
  for (const recipe::Cell& cell : cells) {
    audit::Options::for_cell(cell, policy).validate();
    const recipe::ConditionContext here = {
        .variant = cell.variant, .python = cell.python, .version = cell.version};
    for (const std::string& warning :
         lapsing_skips(read_skip_lists(cell.test.skips, cache, policy), here, policy.gpus))
      add_unique(warnings, warning);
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

  // One cell of each variant goes first. It compiles and packs what does not depend on Python, and the rest
  // then find that in the cache instead of all doing it at once.
  std::array<std::vector<size_t>, 2> waves;
  std::set<std::string> variants;
  for (size_t i = 0; i < request.cells.size(); ++i) {
    waves.at(variants.insert(request.cells[i].variant.name).second ? 0 : 1).push_back(i);
  }

  Shared shared = {.request = request, .provisioner = provisioner};
  std::vector<CellResult> results(request.cells.size());
  for (const std::vector<size_t>& wave : waves) {
    const auto jobs_each =
        static_cast<unsigned>(std::max<size_t>(1, jobs / std::max<size_t>(1, wave.size())));
    sys::parallel_for(wave.size(), jobs, [&](size_t i) {
      results[wave[i]] = run_cell(request.cells[wave[i]], shared, jobs_each);
    });
  }
  return results;
}

}  // namespace wheelsmith::pipeline
