#include "pipeline/audit_environments.hpp"

#include "base/text.hpp"
#include "toolchain/pip.hpp"

namespace wheelsmith::pipeline {

AuditEnvironments::AuditEnvironments(const CellSetup& setup, const Shared& shared)
    : cell_(&setup.cell),
      python_(&setup.tools.python),
      shared_(&shared),
      common_wheels_(setup.base.built_on.files),
      releases_({setup.cell.against}) {
  std::erase_if(common_wheels_, [&](const fs::path& wheel) {
    const std::string project = pep::WheelName::parse(wheel.filename().native()).project();
    const recipe::Against* axis = find_by(cell_->against, &recipe::Against::package, project);
    return axis && axis->is_stable();
  });
  for (const recipe::Cell& other : shared.request.cells) {
    if (other.build_name() == cell_->build_name()) add_unique(releases_, other.against);
  }
}

Paths AuditEnvironments::given_wheels(const recipe::AgainstList& releases) const {
  Paths given;
  for (const recipe::Against& against : releases) {
    if (const auto wheel = given_release(shared_->request.with, *cell_, against.package, against.version))
      given.push_back(*wheel);
  }
  return given;
}

std::string AuditEnvironments::fingerprint() const {
  Strings parts;
  for (const recipe::AgainstList& releases : releases_) {
    append(parts, mapped(releases, &recipe::Against::test_pin));
    parts.push_back(shared_->provisioner.fetcher().cache.fingerprint_of_contents(given_wheels(releases)));
  }
  return join(parts, "\n");
}

std::string AuditEnvironments::given_or(const std::string& pin, const recipe::Against& against,
                                        const std::string& series) const {
  const auto wheel = given_release(shared_->request.with, *cell_, against.package, series);
  return wheel ? toolchain::requirement_of_file(*wheel) : pin;
}

/// Spelled as the tests spell them, so that both take the same wheels from the cache.
Strings AuditEnvironments::tested_with(const audit::Subject& wheel,
                                       const recipe::AgainstList& releases) const {
  pep::MarkerValues markers = pep::linux_marker_values(cell_->variant.machine);
  markers.insert({{"extra", ""}, {"python_version", cell_->python.version()}});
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
  for (const recipe::Against& against : releases) {
    if (!is_given(against.package))
      add_unique(wanted, given_or(against.test_pin(), against, against.version));
  }
  return wanted;
}

/// Pins on the packages that the cell was compiled against, unless those releases are at hand.
Strings AuditEnvironments::built_with(const Strings& build_packages, Paths at_hand) const {
  append(at_hand, common_wheels_);
  Strings pins;
  for (const recipe::Against& against : cell_->against) {
    const std::string version = toolchain::version_among(build_packages, against.package);
    const auto is_that_release = [&](const fs::path& file) {
      const auto name = pep::WheelName::parse(file.filename().native());
      return name.project() == against.package && name.version == pep::Version::parse(version);
    };
    if (!version.empty() && std::ranges::none_of(at_hand, is_that_release))
      pins.push_back(given_or(fmt("{}=={}", against.package, version), against, against.built_against()));
  }
  return pins;
}

std::vector<audit::Environment> AuditEnvironments::fetch(const audit::Subject& wheel,
                                                         const Strings& build_packages) const {
  if (!wheel.links_to_other_wheels()) return {};
  const toolchain::Provisioner& provisioner = shared_->provisioner;
  const bool uses_sdk = find_by(wheel.all_requirements, &pep::Requirement::name,
                                provisioner.settings("rocm")["sdk"]["package"].text());
  std::vector<audit::Environment> environments;
  // Of two wheels of one project, the audit takes the first, so `others` only fill the gaps.
  const auto add = [&](const std::string& label, const Strings& requirements, const Paths& others) {
    try {
      Paths wheels = toolchain::fetch_wheels(*python_,
                                             {.requirements = requirements,
                                              .platform = {.libc = policy::LinuxTag::Libc::Gnu,
                                                           .version = dotted_numbers(sys::host_glibc()),
                                                           .machine = cell_->variant.machine},
                                              .extra_index = uses_sdk ? cell_->variant.rocm.index : "",
                                              .at_hand = common_wheels_},
                                             provisioner.with_indexes(cell_->indexes));
      append(wheels, others);
      environments.push_back({.label = "with " + label, .wheels = wheels});
    } catch (const Error& error) {
      environments.push_back({.label = "with " + label, .wheels = others, .unresolved = {error.what()}});
    }
  };
  for (const recipe::AgainstList& releases : releases_) {
    add(releases_.size() == 1 ? "the versions that it is tested with"
                              : recipe::against_text(recipe::against_json(releases)),
        tested_with(wheel, releases), given_wheels(releases));
  }
  const Paths tested = environments.front().wheels;
  if (const Strings pins = built_with(build_packages, tested); !pins.empty()) {
    recipe::AgainstList oldest = cell_->against;
    for (recipe::Against& against : oldest) against.version = against.built_against();
    Paths others = given_wheels(oldest);
    append(others, tested);
    add("the versions that it was built with", pins, others);
  }
  return environments;
}

}  // namespace wheelsmith::pipeline
