#include "audit/coverage.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const gpu::Target& target : promised_targets(wheel)) {
    for (const Coverage& coverage : coverage_of(wheel, target)) {
      if (coverage.serving == coverage.serving_with_machine_code) continue;
      const bool has_none = coverage.serving_with_machine_code == 0;
      found
          .add_at(coverage.library->name,
                  has_none ? fmt("only PTX serves {}; it has {}", target.name, abridged(coverage.labels, 12))
                           : fmt("only PTX serves {} in {} of its {} fat binaries", target.name,
                                 coverage.serving - coverage.serving_with_machine_code, coverage.containers))
          .with_hint(how_to_compile_for(target))
          .error_if(has_none && wheel.options.demands_machine_code);
    }
  }
}

const Registered registered({
    .id = "gpu/ptx-only",
    .severity = Severity::Warning,
    .needs = {Part::Archive},
    .finds = "A promised NVIDIA target that a library serves only with PTX. It is an error for a wheel that "
             "`build` was to compile for that target.",
    .why = "The driver compiles the kernels on first use, which can take minutes, and fails if the driver is "
           "older than the toolkit.",
    .fix = "compile machine code for the target",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
