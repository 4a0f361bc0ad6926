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
      found
          .add_at(coverage.library->name, "no PTX for {}; it has {}", target.name,
                  abridged(coverage.labels, 12))
          .with_hint(fmt("add -gencode arch=compute_{0},code=compute_{0}", target.name.substr(3)));
    }
  }
}

const Registered registered({
    .id = "gpu/ptx-missing",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds = "A target that is promised with PTX, as in 9.0+PTX, for which one of the project's libraries "
             "has none.",
    .why = "On GPUs later than its machine code, the first kernel fails with 'no kernel image is available'.",
    .fix = "compile PTX too, or stop promising it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
