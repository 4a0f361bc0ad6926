#include "audit/coverage.hpp"

#include "audit/requirements.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "gpu/kernel_pack.hpp"

namespace wheelsmith::audit {

bool runs_on(const Subject& wheel, const gpu::Image& image, const gpu::Target& target) {
  const bool is_told = wheel.options.toolkit.contains('.') || !wheel.facts.name;
  return wheel.policy.gpus.runs_on(
      image, target, is_told ? wheel.options.toolkit : dotted(cuda_version_of(*wheel.facts.name)));
}

Coverage coverage_of(const wheel::Member& library, const gpu::Target& target, const Subject& wheel) {
  Coverage coverage = {.library = &library};
  for (const gpu::Container& container : library.device_code) {
    if (container.family() != target.family) continue;
    const auto serves_as = [&](bool ptx) {
      return std::ranges::any_of(container.images, [&](const gpu::Image& image) {
        return image.is_ptx == ptx && runs_on(wheel, image, target);
      });
    };
    const bool by_machine_code = serves_as(false);
    const bool by_ptx = serves_as(true);
    ++coverage.containers;
    if (by_machine_code || by_ptx) ++coverage.serving;
    if (by_machine_code) ++coverage.serving_with_machine_code;
    if (by_ptx) ++coverage.serving_with_ptx;
    for (const gpu::Image& image : container.images) add_unique(coverage.labels, image.label());
  }
  return coverage;
}

std::vector<Coverage> coverage_of(const Subject& wheel, const gpu::Target& target) {
  std::vector<Coverage> all;
  for (const wheel::Member& member : wheel.facts.members) {
    if (member.device_code.empty() || wheel.is_vendors(member)) continue;
    if (Coverage coverage = coverage_of(member, target, wheel); coverage.containers > 0)
      all.push_back(std::move(coverage));
  }
  return all;
}

gpu::Targets promised_targets(const Subject& wheel) {
  gpu::Targets targets;
  for (const policy::Arch& arch : wheel.options.archs) {
    for (const gpu::Target& target : arch.targets) add_unique(targets, target);
  }
  return targets;
}

gpu::Targets intended_targets(const Subject& wheel) {
  if (gpu::Targets promised = promised_targets(wheel); !promised.empty()) return promised;
  Strings own;
  for (const wheel::Member& member : wheel.facts.members) {
    if (member.device_code.empty() || wheel.is_vendors(member)) continue;
    for (const gpu::Container& container : member.device_code) {
      for (const gpu::Image& image : container.images) add_unique(own, image.target.name);
    }
  }
  const Strings local = wheel.facts.name ? wheel.facts.name->local().parts() : Strings();
  gpu::Targets targets;
  for (const std::string& name : own) {
    const auto target = gpu::Target::parse(name);
    if (target && target->family == gpu::Family::Rocm && (own.size() == 1 || contains(local, name)))
      targets.push_back(*target);
  }
  return targets;
}

std::string how_to_compile_for(const gpu::Target& target) {
  if (target.family == gpu::Family::Rocm) return "add --offload-arch=" + target.text();
  return "add -gencode " + target.gencode();
}

bool keeps_code_elsewhere(const wheel::Member& member) {
  return member.elf && member.elf->section(gpu::kernel_pack_section) && member.device_code.empty() &&
         member.device_code_problem.empty();
}

Strings data_files_of(const Subject& wheel, const elf::Object& library, const policy::Runtime& runtime) {
  const std::string beside = library.path.substr(0, library.path.size() - base_name(library.path).size());
  Strings files;
  for (const wheel::Member& member : wheel.facts.members) {
    if (member.size > 0 && member.name.starts_with(beside) &&
        matches(runtime.data.folder + "/*", member.name.substr(beside.size())))
      files.emplace_back(base_name(member.name));
  }
  return files;
}

}  // namespace wheelsmith::audit
