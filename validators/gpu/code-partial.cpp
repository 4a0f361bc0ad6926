#include "audit/coverage.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const gpu::Target& target : promised_targets(wheel)) {
    for (const Coverage& coverage : coverage_of(wheel, target)) {
      if (coverage.serving == 0 || coverage.serving == coverage.containers) continue;
      found.add_at(coverage.library->name, "some fat binaries have no code for ")
          .listing({target.name})
          .with_detail(fmt("{} of {}", coverage.containers - coverage.serving, coverage.containers));
    }
  }
}

const Registered registered({
    .id = "gpu/code-partial",
    .severity = Severity::Warning,
    .needs = {Part::Archive},
    .finds = "Only some of a library's source files were compiled for a promised GPU.",
    .why = "The other files' kernels fail on that GPU.",
    .fix = "compile every file for the target, or waive this if they are meant for other GPUs",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
