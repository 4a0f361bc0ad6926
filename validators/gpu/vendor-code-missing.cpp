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
      found.add("no code for ").listing({target.name}, "; it has " + abridged(coverage.labels, 12));
    if (target.family == gpu::Family::Rocm && keeps_code_elsewhere(library)) {
      found.add("no code for ")
          .listing({target.name}, "; none of its kernel packs is in the wheel")
          .with_hint("bundle its .kpack files; `wheelsmith repair` does");
    }
  }
}

const Registered registered({
    .id = "gpu/vendor-code-missing",
    .severity = Severity::Error,
    .finds = "A bundled library of AMD's has GPU code, but none for a promised GPU.",
    .why = "The first call into that library fails.",
    .fix = "bundle a build that supports the target, or use --runtime rocm=dependency",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
