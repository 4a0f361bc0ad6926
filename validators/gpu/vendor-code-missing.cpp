#include "audit/coverage.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  const wheel::Member& library = *wheel.facts.member(binary.path);
  const policy::Runtime* runtime = wheel.policy.vendors.runtime_of(library.name);
  if (!wheel.is_vendors(library) || !runtime->has_code_for_every_target ||
      !library.device_code_problem.empty())
    return;
  for (const gpu::Target& target : intended_targets(wheel)) {
    if (!matches_any(runtime->data.targets, target.name)) continue;
    const Coverage coverage = coverage_of(library, target, wheel);
    if (coverage.containers > 0 && coverage.serving == 0)
      found.add("no code for {}; it has {}", target.name, abridged(coverage.labels, 12));
    if (target.family == gpu::Family::Rocm && keeps_code_elsewhere(library)) {
      found.add("no code for {}; none of its kernel packs is in the wheel", target.name)
          .with_hint("bundle its .kpack files; `wheelsmith repair` does");
    }
  }
}

const Registered registered({
    .id = "gpu/vendor-code-missing",
    .severity = Severity::Error,
    .finds = "A bundled library of AMD's that has GPU code, in itself or in its .kpack files, but none for a "
             "promised target. NVIDIA's libraries are not judged, since some make their kernels at run time.",
    .why = "The wheel imports and its own kernels run, but the first call into that library fails.",
    .fix = "bundle a build of the library that supports the target, or depend on AMD's wheels with --runtime "
           "rocm=dependency",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
