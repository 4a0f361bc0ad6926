#include "pipeline/audit_environments.hpp"

#include "base/text.hpp"
#include "toolchain/pip.hpp"

namespace wheelsmith::pipeline {
namespace {

/// Spelled as the tests spell them, so that both take the same wheels from the cache.
Strings tested_with(const audit::Subject& wheel, const recipe::Cell& cell) {
  pep::MarkerValues markers = pep::linux_marker_values(cell.variant.machine);
  markers.insert({{"extra", ""}, {"python_version", cell.python.version()}});
  const auto is_given = [&](const std::string& project) {
    return project == wheel.facts.name->project() ||
           std::ranges::any_of(wheel.dependencies,
                               [&](const wheel::Facts* other) { return other->name->project() == project; });
  };
  Strings wanted;
  for (pep::Requirement requirement : wheel.all_requirements) {
    if (!requirement.may_apply(markers) || is_given(requirement.name)) continue;
    if (!requirement.marker.empty() && pep::evaluate_marker(requirement.marker, markers))
      requirement.marker.clear();
    add_unique(wanted, requirement.text());
  }
  for (const recipe::Against& against : cell.against) {
    if (!is_given(against.package)) add_unique(wanted, against.test_pin());
  }
  return wanted;
}

/// Pins on the packages that the cell was compiled against, unless those releases are at hand.
Strings built_with(const recipe::Cell& cell, const Strings& build_packages, const Paths& at_hand) {
  Strings pins;
  for (const recipe::Against& against : cell.against) {
    const std::string version = toolchain::version_among(build_packages, against.package);
    const auto is_that_release = [&](const fs::path& file) {
      const auto name = pep::WheelName::parse(file.filename().native());
      return name.project() == against.package && name.version == pep::Version::parse(version);
    };
    if (!version.empty() && std::ranges::none_of(at_hand, is_that_release))
      pins.push_back(fmt("{}=={}", against.package, version));
  }
  return pins;
}

}  // namespace

std::vector<audit::Environment> built_and_tested_with(const audit::Subject& wheel, const CellSetup& setup,
                                                      const Strings& build_packages,
                                                      const toolchain::Provisioner& provisioner,
                                                      sys::File& log) {
  if (!wheel.links_to_other_wheels()) return {};
  const recipe::Cell& cell = setup.cell;
  const bool uses_sdk = find_by(wheel.all_requirements, &pep::Requirement::name,
                                provisioner.settings("rocm")["sdk"]["package"].text());
  const auto fetch = [&](const Strings& requirements) {
    return toolchain::fetch_wheels(setup.tools.python,
                                   {.requirements = requirements,
                                    .platform = {.libc = policy::LinuxTag::Libc::Gnu,
                                                 .version = dotted_numbers(sys::host_glibc()),
                                                 .machine = cell.variant.machine},
                                    .extra_index = uses_sdk ? cell.variant.rocm.index : ""},
                                   provisioner.with_indexes(cell.indexes));
  };
  std::vector<audit::Environment> environments;
  try {
    environments.push_back(
        {.label = "with the versions that it is tested with", .wheels = fetch(tested_with(wheel, cell))});
    Paths at_hand = setup.base.built_on.files;
    append(at_hand, environments.front().wheels);
    if (const Strings pins = built_with(cell, build_packages, at_hand); !pins.empty()) {
      // Of two wheels of one project, the audit takes the first.
      Paths wheels = fetch(pins);
      append(wheels, environments.front().wheels);
      environments.push_back({.label = "with the versions that it was built with", .wheels = wheels});
    }
  } catch (const Error& error) {
    log.append(fmt("the audit goes without the wheel's dependencies: {}\n", error.what()));
  }
  return environments;
}

}  // namespace wheelsmith::pipeline
