#include "audit/coverage.hpp"
#include "audit/gpu_use.hpp"
#include "audit/validator.hpp"
#include "wheel/shared_libraries.hpp"
#include "wheel/slimming.hpp"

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

/// Judges a wheel in which no code for `wanted` was found.
void report_absence(const Subject& wheel, gpu::Family family, const std::string& wanted,
                    Observations& found) {
  const std::string hint = "check that the build found the GPU compiler, and turned its GPU code on";
  const std::vector<GpuUse> uses = gpu_uses_of(wheel, family);
  Strings left_out = wheel.options.sources.with_kernels;
  // Many packages ship their sources by accident, so those count only if something can compile them.
  if (std::ranges::any_of(uses, &GpuUse::compiles_sources)) {
    const std::set<std::string_view> shipped = file_names_in(wheel.facts);
    std::erase_if(left_out, [&](const std::string& path) { return shipped.contains(base_name(path)); });
  }
  if (std::ranges::any_of(uses, &GpuUse::embeds_sources)) left_out.clear();
  Strings unexamined = wheel.facts.unexamined_for_gpus();
  std::erase_if(unexamined, [&](const std::string& path) {
    return wheel.is_vendors(*wheel.facts.member(path)) || wheel::is_runtime_data(path, wheel.policy);
  });
  const bool has_other_code = has_image(wheel, [](const gpu::Image& /*image*/) { return true; });
  const GpuUse* use = has_other_code || uses.empty() ? nullptr : uses.data();
  if (!unexamined.empty()) {
    found.add_at(unexamined.front(), "the audit cannot look for ")
        .listing({wanted}, ", because it reads no GPU code from " + abridged(unexamined, 3))
        .with_hint("list its targets with cuobjdump or clang-offload-bundler")
        .as(Severity::Warning);
  } else if (!has_other_code && !left_out.empty()) {
    found.add("no code for ")
        .listing({wanted},
                 " anywhere in the wheel, though the sources have kernels in " + abridged(left_out, 3))
        .with_hint(hint);
  } else if (use && (use->is_certain || wheel.options.is_from_build)) {
    found.add("it has no kernels of its own, and so is not tied to a GPU; {} {}", use->path, use->how)
        .with_hint("do nothing, unless it should have kernels")
        .as(Severity::Note);
  } else {
    found.add("no code for ").listing({wanted}, " anywhere in the wheel").with_hint(hint);
  }
}

void check(const Subject& wheel, Observations& found) {
  // Other checks report code that could not be read, which may be just what is wanted.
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
      found.add_at(coverage.library->name, "no code for ")
          .listing({target.name}, "; it has " + abridged(coverage.labels, 12))
          .with_hint(how_to_compile_for(target));
    }
    if (libraries.empty() && can_tell_absence &&
        !has_image(wheel, [&](const gpu::Image& image) { return runs_on(wheel, image, target); }))
      report_absence(wheel, target.family, target.name, found);
  }
  for (const policy::Arch& arch : wheel.options.archs) {
    if (arch.family != gpu::Family::Cpu && arch.targets.empty() && can_tell_absence &&
        !has_image(wheel, [&](const gpu::Image& image) { return image.target.family == arch.family; }))
      report_absence(wheel, arch.family, arch.label, found);
  }
}

const Registered registered({
    .id = "gpu/code-missing",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds = "One of the project's libraries, or the whole wheel, has no code for a promised GPU. It is a "
             "warning if the code may be in a file that the audit does not read, such as a DLL. It is a note "
             "for a wheel that only calls the vendor's libraries or compiles kernels at run time.",
    .why = "The wheel imports, and its first kernel fails with 'no kernel image is available' or 'invalid "
           "device function'.",
    .fix = "compile for the target, or stop promising it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
