#include "audit/coverage.hpp"
#include "audit/validator.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::audit::this_check {
namespace {

template <class Wanted>
bool has_image(const Subject& wheel, const Wanted& wanted) {
  const auto is_in = [&](const wheel::Member& member) {
    if (!member.elf || wheel.is_vendors(member)) return false;
    return std::ranges::any_of(wheel.device_code_of(member), [&](const gpu::Container& container) {
      return std::ranges::any_of(container.images, wanted);
    });
  };
  const wheel::Facts* libraries = wheel::libraries_among(wheel.dependencies, wheel.facts);
  return std::ranges::any_of(wheel.facts.members, is_in) ||
         (libraries && std::ranges::any_of(libraries->members, is_in));
}

/// Each half of a split may hold all of the project's code.
bool is_half_of_a_split(const Subject& wheel) {
  return (wheel.facts.name && wheel.facts.name->is_of_shared_libraries()) ||
         (wheel::pinned_libraries(wheel.facts) && !wheel::libraries_among(wheel.dependencies, wheel.facts));
}

void check(const Subject& wheel, Observations& found) {
  // Code that could not be read may be just what is wanted.
  const auto is_unread = [&](const wheel::Member& it) {
    return !it.device_code_problem.empty() || !it.damage.empty() || !it.elf.problem.empty() ||
           (keeps_code_elsewhere(it) && !wheel.is_vendors(it));
  };
  const bool can_tell_absence =
      !is_half_of_a_split(wheel) && std::ranges::none_of(wheel.facts.members, is_unread);
  for (const gpu::Target& target : promised_targets(wheel)) {
    const std::vector<Coverage> libraries = coverage_of(wheel, target);
    for (const Coverage& coverage : libraries) {
      if (coverage.serving > 0) continue;
      found
          .add_at(coverage.library->name, "no code for {}; it has {}", target.name,
                  abridged(coverage.labels, 12))
          .with_hint(how_to_compile_for(target));
    }
    if (libraries.empty() && can_tell_absence &&
        !has_image(wheel, [&](const gpu::Image& image) { return runs_on(wheel, image, target); })) {
      found.add("no code for {} anywhere in the wheel", target.name)
          .with_hint("check that the build found the GPU compiler, and " + how_to_compile_for(target));
    }
  }
  for (const policy::Arch& arch : wheel.options.archs) {
    if (arch.family == gpu::Family::Cpu || !arch.targets.empty()) continue;
    if (can_tell_absence &&
        !has_image(wheel, [&](const gpu::Image& image) { return image.target.family == arch.family; })) {
      found.add("no code for {} anywhere in the wheel", arch.label)
          .with_hint("check that the build found the GPU compiler");
    }
  }
}

const Registered registered({
    .id = "gpu/code-missing",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds = "A promised GPU target for which one of the project's libraries has no code, or a wheel with no "
             "code for that vendor's GPUs at all. NVIDIA code also serves later GPUs of its major version, "
             "Jetsons aside, and plain PTX all later ones.",
    .why = "The wheel imports, and then the first kernel fails with 'no kernel image is available' or "
           "'invalid device function'.",
    .fix = "compile for the target, or stop promising it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
