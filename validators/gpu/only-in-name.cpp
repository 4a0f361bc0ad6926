#include "audit/gpu_use.hpp"
#include "audit/requirements.hpp"
#include "audit/validator.hpp"
#include "gpu/kernel_pack.hpp"
#include "wheel/shared_libraries.hpp"
#include "wheel/variant_needs.hpp"

namespace wheelsmith::audit::this_check {
namespace {

bool has_the_word_cuda(const std::string& project) { return contains(split(project, '-'), "cuda"); }

/// Whether its GPU code may be in a file that was not read, or in another wheel.
bool may_hide_its_code(const Subject& wheel, gpu::Family family) {
  const auto is_vendors = [&](const policy::Runtime* runtime) {
    return runtime && gpu::parse_family(runtime->vendor) == family;
  };
  const auto has_it = [&](const wheel::Member& member) {
    return !member.device_code_problem.empty() || !member.damage.empty() || !member.elf.problem.empty() ||
           (member.elf && (member.elf->section(gpu::kernel_pack_section) ||
                           is_vendors(wheel.policy.vendors.runtime_of(member.name))));
  };
  const auto brings_it = [&](const pep::Requirement& requirement) {
    return is_vendors(runtime_named_by(wheel, requirement)) ||
           !pep::cuda_version_in(requirement.name).empty() || has_the_word_cuda(requirement.name);
  };
  return wheel.facts.name->is_of_shared_libraries() || wheel::pinned_libraries(wheel.facts) ||
         !wheel.facts.unexamined_for_gpus().empty() || std::ranges::any_of(wheel.facts.members, has_it) ||
         std::ranges::any_of(wheel.requirements, brings_it);
}

void check(const Subject& wheel, Observations& found) {
  const bool names_cuda =
      !cuda_version_of(*wheel.facts.name).empty() || has_the_word_cuda(wheel.facts.name->project());
  const gpu::Family family = names_cuda ? gpu::Family::Cuda : gpu::Family::Rocm;
  if ((!names_cuda && !wheel.facts.name->local().promises_a_gpu()) || wheel.view.binaries.empty()) return;
  // Where a GPU is promised outright, gpu/code-missing judges.
  if (find_by(wheel.options.archs, &policy::Arch::family, family)) return;
  if (wheel::VariantNeeds({&wheel.facts}, wheel.policy).uses(family) || may_hide_its_code(wheel, family) ||
      !gpu_uses_of(wheel, family).empty())
    return;
  found.add("its name promises {0}, but it has no {0} code, and nothing in it uses {0}",
            names_cuda ? "CUDA" : "ROCm");
}

const Registered registered({
    .id = "gpu/only-in-name",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive, Part::Metadata},
    .finds = "The wheel's name or local version promises CUDA or ROCm, but nothing in it uses that toolkit.",
    .why = "Users choose the wheel by its name, and get code for the CPU.",
    .fix = "turn the project's GPU back end on, or rename the wheel",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
