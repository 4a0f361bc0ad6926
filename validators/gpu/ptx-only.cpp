#include "audit/coverage.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const gpu::Target& target : promised_targets(wheel)) {
    for (const Coverage& coverage : coverage_of(wheel, target)) {
      if (coverage.serving == coverage.serving_with_machine_code) continue;
      const bool has_none = coverage.serving_with_machine_code == 0;
      found.add_at(coverage.library->name, "only PTX serves ")
          .listing({target.name},
                   has_none ? "; it has " + abridged(coverage.labels, 12) : " in some fat binaries")
          .with_hint(how_to_compile_for(target))
          .error_if(has_none && wheel.options.demands_machine_code);
    }
  }
}

const Registered registered({
    .id = "gpu/ptx-only",
    .severity = Severity::Warning,
    .needs = {Part::Archive},
    .finds = "A library serves a promised NVIDIA GPU only through PTX. It is an error if `build` was to "
             "compile for that GPU.",
    .why = "The driver then compiles the kernels on first use, which is slow and fails if the driver is "
           "older than the toolkit.",
    .fix = "compile machine code for the target",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
