#include "audit/coverage.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const gpu::Target& target : promised_targets(wheel)) {
    for (const Coverage& coverage : coverage_of(wheel, target)) {
      if (coverage.serving == 0 || coverage.serving == coverage.containers) continue;
      found.add_at(coverage.library->name, "{} of its {} fat binaries have no code for {}",
                   coverage.containers - coverage.serving, coverage.containers, target.name);
    }
  }
}

const Registered registered({
    .id = "gpu/code-partial",
    .severity = Severity::Warning,
    .needs = {Part::Archive},
    .finds = "A promised GPU target that only some of a library's source files were compiled for.",
    .why = "Kernels from the other files fail on that GPU. That is intended where they are special to other "
           "GPUs.",
    .fix = "compile every file for the target, or waive this with the reason",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
