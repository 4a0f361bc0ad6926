#include "audit/validator.hpp"
#include "wheel/shared_libraries.hpp"
#include "wheel/variant_needs.hpp"

namespace wheelsmith::audit::this_check {
namespace {

using Features = std::map<std::string, Strings>;
using Provider = policy::WheelVariants::Provider;

/// Returns the GPUs that it claims and has code for.
gpu::Targets check_targets(const wheel::VariantNeeds& needs, const Strings& values, Observations& found) {
  gpu::Targets served;
  for (const std::string& value : values) {
    const auto gpu = wheel::VariantNeeds::gpu_named_by(value);
    if (!gpu) {
      found.add("it claims '{}', which is no GPU target", value);
    } else if (needs.coverage_of(*gpu) == 0) {
      found.add("it claims {}, but the wheel has no code for {}", value, gpu->name);
    } else {
      served.push_back(*gpu);
      if (!needs.mostly_serves(*gpu))
        found.add("it claims {}, which fewer than half of its fat binaries serve", value)
            .with_hint("if the others are meant for other GPUs, waive this")
            .as(Severity::Warning);
    }
  }
  if (const Strings others = needs.gpus_wrongly_admitted(values); !others.empty() && !served.empty()) {
    found.add("installers will give it to {} too, which it has no code for", join(others, " and "))
        .with_hint("compile for the plain or the family target too")
        .as(Severity::Warning);
  }
  return served;
}

void check_driver(const policy::DriverVersion& needed, const Strings& bounds, Observations& found) {
  policy::DriverVersion claimed =
      bounds.empty() ? policy::DriverVersion() : std::ranges::min(mapped(bounds, dotted_numbers));
  claimed.resize(2);
  if (claimed >= needed) return;
  found
      .add("it admits {}, but its code and libraries need a driver for CUDA {}",
           bounds.empty() ? "any driver" : "drivers from CUDA " + dotted(claimed), dotted(needed))
      .warning_if(bounds.empty() && needed.at(0) < 12);
}

void check_family(const wheel::VariantNeeds& needs, const Provider& provider, Features features,
                  Observations& found) {
  const Strings& values = features[provider.targets_feature];
  if (values.empty() && needs.has_own_code())
    found
        .add("it has no {} {}, so it admits GPUs that it has no code for", provider.name,
             provider.targets_feature)
        .as(Severity::Warning);
  const gpu::Targets served = needs.has_own_code() || !needs.uses(provider.family)
                                  ? check_targets(needs, values, found)
                                  : gpu::Targets();
  if (provider.family == gpu::Family::Cuda && needs.uses(provider.family))
    check_driver(needs.driver_for(served), features[provider.driver_feature], found);
}

void check(const Subject& wheel, Observations& found) {
  if (!wheel.facts.variant) return;
  std::vector parts = {&wheel.facts};
  if (const wheel::Facts* libraries = wheel::libraries_among(wheel.dependencies, wheel.facts)) {
    parts.push_back(libraries);
  } else if (wheel::pinned_libraries(wheel.facts)) {
    found.add("its properties cannot be checked without its wheel of shared libraries")
        .with_hint("put that wheel beside it")
        .as(Severity::Warning);
    return;
  }
  found.in(wheel.facts.dist_info_path(pep::variant_file_name));
  const wheel::VariantNeeds needs(parts, wheel.policy);
  if (const Strings unexamined = wheel.facts.unexamined_for_gpus();
      !needs.has_own_code() && !unexamined.empty() && wheel.facts.name->label != pep::null_label) {
    found.add("its properties cannot be checked, since {} was not examined for GPU code", unexamined.front())
        .with_hint("compare them with what cuobjdump or clang-offload-bundler lists")
        .as(Severity::Warning);
    return;
  }
  const pep::VariantProperties& properties = wheel.facts.variant->variants.begin()->second;
  for (const gpu::Family family : {gpu::Family::Cuda, gpu::Family::Rocm}) {
    const Provider& provider = needs.rules().provider_for(family);
    if (properties.contains(provider.name)) {
      check_family(needs, provider, properties.at(provider.name), found);
    } else if (needs.uses(family)) {
      found.add("it has no property of '{}', so machines without such a GPU get a {} wheel", provider.name,
                gpu::name_of(family));
    }
  }
}

const Registered registered({
    .id = "gpu/variant-mismatch",
    .severity = Severity::Error,
    .needs = {Part::Archive, Part::Name},
    .finds = "variant.json claims a GPU that the wheel has no code for, or admits a driver that is too old. "
             "It is a warning if it only leaves something open.",
    .why = "Installers choose the wheel by those properties, and its first kernel then fails.",
    .fix = "run `wheelsmith retag --as-variants`",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
