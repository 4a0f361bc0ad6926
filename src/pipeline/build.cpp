#include "pipeline/build.hpp"

#include <set>

#include "audit/options.hpp"
#include "pipeline/cell_run.hpp"
#include "sys/parallel.hpp"

namespace wheelsmith::pipeline {

std::vector<CellResult> build(const Request& request, const toolchain::Provider& provider) {
  // One cell of each variant goes first. It compiles and packs what does not depend on Python, and the rest
  // then find that in the cache instead of all doing it at once.
  std::array<std::vector<size_t>, 2> waves;
  std::set<std::string> variants;
  for (size_t i = 0; i < request.cells.size(); ++i) {
    audit::Options::for_cell(request.cells[i], provider.policy()).validate();
    waves.at(variants.insert(request.cells[i].variant.name).second ? 0 : 1).push_back(i);
  }

  Shared shared = {.request = request, .provider = provider};
  std::vector<CellResult> results(request.cells.size());
  for (const std::vector<size_t>& wave : waves) {
    const auto jobs_each =
        static_cast<unsigned>(std::max<size_t>(1, request.jobs / std::max<size_t>(1, wave.size())));
    sys::parallel_for(wave.size(), request.jobs, [&](size_t i) {
      results[wave[i]] = run_cell(request.cells[wave[i]], shared, jobs_each);
    });
  }
  return results;
}

}  // namespace wheelsmith::pipeline
