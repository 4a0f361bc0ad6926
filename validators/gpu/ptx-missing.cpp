#include "audit/coverage.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const gpu::Target& target : promised_targets(wheel)) {
    if (!target.with_ptx) continue;
    for (const Coverage& coverage : coverage_of(wheel, target)) {
      // gpu/code-missing reports a library that has nothing for the target.
      if (coverage.serving == 0 || coverage.serving_with_ptx > 0) continue;
      found.add_at(coverage.library->name, "no PTX for ")
          .listing({target.name}, "; it has " + abridged(coverage.labels, 12))
          .with_hint(fmt("add -gencode arch=compute_{0},code=compute_{0}", target.name.substr(3)));
    }
  }
}

const Registered registered({
    .id = "gpu/ptx-missing",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds = "A target is promised with PTX, as in 9.0+PTX, but a library has none.",
    .why = "Its kernels fail on later GPUs.",
    .fix = "compile PTX too, or stop promising it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
