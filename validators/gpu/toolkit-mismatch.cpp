#include "audit/gpu_use.hpp"
#include "audit/provenance.hpp"
#include "audit/requirements.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// If so, library/missing already reports the wrong requirement.
bool leaves_a_library_missing(const Subject& wheel, const pep::Requirement& requirement) {
  const policy::Runtime* runtime = runtime_named_by(wheel, requirement);
  return runtime && std::ranges::any_of(wheel.links, [&](const elf::Link& link) {
           return wheel.policy.vendors.runtime_of(link.name) == runtime &&
                  provider_of(wheel, link).kind == Provider::Kind::Nobody;
         });
}

void check_requirements(const Subject& wheel, const std::string& major, Observations& found) {
  const auto compare = [&](const std::vector<std::uint64_t>& cuda, const std::string& what) {
    if (cuda.empty() || std::to_string(cuda[0]) == major) return;
    found.add_at(wheel.metadata_path(), "the wheel is for CUDA {}, but requires ", major)
        .listing({what})
        .as(Severity::Warning);
  };
  for (const pep::Requirement& requirement : wheel.requirements) {
    if (needs_an_extra(requirement) || leaves_a_library_missing(wheel, requirement)) continue;
    compare(pep::cuda_version_in(requirement.name), requirement.name);
    for (const pep::Version& bound : requirement.versions.bounds())
      compare(pep::LocalVersion(bound).cuda_version(), fmt("{}=={}", requirement.name, bound.text()));
  }
  for (const wheel::Facts* other : wheel.required) {
    const pep::WheelName& name = *other->name;
    compare(name.local().cuda_version(), fmt("{}=={}", name.project(), name.version.text()));
  }
}

void check(const Subject& wheel, Observations& found) {
  const auto named = cuda_version_of(*wheel.facts.name);
  const std::set<std::string> linked = cuda_majors_linked(wheel);
  if (named.empty()) {
    if (linked.size() == 1) check_requirements(wheel, *linked.begin(), found);
    return;
  }
  const std::string major = std::to_string(named[0]);
  check_requirements(wheel, major, found);
  for (const elf::Link& link : wheel.links) {
    const Strings toolkits = toolkits_with(wheel, link.name);
    const bool is_other_backend = linked.contains(major) && !wheel::has_init_function(*link.from.elf);
    if (toolkits.empty() || contains(toolkits, major) || is_other_backend) continue;
    found.add_at(wheel.member_name(link.from), "the wheel is named for CUDA {}, but needs ", major)
        .listing({link.name})
        .with_detail("of CUDA " + join(toolkits, " or "))
        .warning_if(wheel.optional_files.contains(link.from.path));
  }
}

const Registered registered({
    .id = "gpu/toolkit-mismatch",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A binary needs another CUDA major version than the wheel's name or local version says. It is a "
             "warning if only a requirement or an optional plug-in does.",
    .why = "With the promised CUDA, the wheel does not load, or loads two runtimes.",
    .fix = "build with the promised toolkit, and require packages for the same one",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
