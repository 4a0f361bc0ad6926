#include "audit/requirements.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"

namespace wheelsmith::audit {
namespace {

/// A requirement of a dependency applies whenever the one that led there does, so it takes that marker.
void add_requirements_of(const wheel::Facts& dependency, const pep::Requirement& way_there, Subject& wheel,
                         std::set<std::string>& seen) {
  Strings extras = way_there.extras;
  extras.emplace_back("");
  for (pep::Requirement& requirement : wheel.requirements_that_apply(*dependency.metadata)) {
    if (std::ranges::none_of(
            extras, [&](const std::string& extra) { return requirement.may_apply({{"extra", extra}}); }))
      continue;
    if (needs_an_extra(way_there) || needs_an_extra(requirement)) requirement.marker = way_there.marker;
    if (seen.insert(requirement.text()).second) wheel.all_requirements.push_back(std::move(requirement));
  }
}

}  // namespace

bool needs_an_extra(const pep::Requirement& requirement) { return !requirement.may_apply({{"extra", ""}}); }

void follow_requirements(Subject& wheel) {
  wheel.all_requirements = wheel.requirements;
  std::set<std::string> seen;
  for (size_t next = 0; next < wheel.all_requirements.size(); ++next) {
    const pep::Requirement wanted = wheel.all_requirements[next];
    for (const wheel::Facts* other : wheel.dependencies) {
      if (other->name->project() != wanted.name || !wanted.versions.allows(other->name->version)) continue;
      if (!needs_an_extra(wanted)) add_unique(wheel.required, other);
      add_unique(wheel.required_with_extras, other);
      add_requirements_of(*other, wanted, wheel, seen);
    }
  }
}

std::vector<const pep::Requirement*> uninspected_requirements(const Subject& wheel) {
  std::set<std::string> known = {wheel.facts.name ? wheel.facts.name->project() : ""};
  for (const wheel::Facts* other : wheel.dependencies) known.insert(other->name->project());
  std::vector<const pep::Requirement*> found;
  for (const bool of_extras : {false, true}) {
    for (const pep::Requirement& requirement : wheel.all_requirements) {
      if (needs_an_extra(requirement) == of_extras && known.insert(requirement.name).second)
        found.push_back(&requirement);
    }
  }
  return found;
}

const policy::Runtime* runtime_named_by(const Subject& wheel, const pep::Requirement& requirement) {
  const auto is_named = [&](const policy::Runtime& runtime) {
    return std::ranges::any_of(
               runtime.wheels,
               [&](const policy::Runtime::Wheel& home) { return matches(home.package, requirement.name); }) ||
           std::ranges::any_of(runtime.through, [&](const std::string& umbrella) {
             return split_once(umbrella, "[").first == requirement.name;
           });
  };
  return find_by(wheel.policy.vendors.runtimes(), is_named, true);
}

AdmittedReleases::AdmittedReleases(const Subject& wheel,
                                   const std::function<bool(const pep::Requirement&)>& is_of_package)
    : marker_values_(wheel.marker_values) {
  std::ranges::copy_if(wheel.all_requirements, std::back_inserter(requirements_), is_of_package);
  if (!std::ranges::all_of(requirements_, needs_an_extra)) std::erase_if(requirements_, needs_an_extra);
}

AdmittedReleases::AdmittedReleases(const Subject& wheel, const std::string& project)
    : AdmittedReleases(wheel,
                       [&](const pep::Requirement& requirement) { return requirement.name == project; }) {}

bool AdmittedReleases::admits(const pep::Version& version) const {
  // Requirements whose markers the tags do not settle are alternatives, each for some users.
  std::optional<bool> by_alternatives;
  for (const pep::Requirement& requirement : requirements_) {
    const bool allows = requirement.versions.allows(version);
    if (!requirement.marker.empty() && pep::evaluate_marker(requirement.marker, marker_values_) != true) {
      by_alternatives = by_alternatives.value_or(false) || allows;
    } else if (!allows) {
      return false;
    }
  }
  return by_alternatives.value_or(true);
}

std::vector<pep::Version> AdmittedReleases::samples() const {
  constexpr std::uint64_t most_majors = 20;
  constexpr std::uint64_t most_minors = 40;
  constexpr size_t most_bounds = 200;
  std::vector<pep::Version> all;
  for (const pep::Requirement& requirement : requirements_) {
    for (const pep::Version& bound : requirement.versions.bounds()) {
      if (all.size() > most_bounds) break;
      all.push_back(bound);
      all.emplace_back(bound.base()).release.push_back(1);
    }
  }
  for (std::uint64_t major = 0; major < most_majors; ++major) {
    for (std::uint64_t minor = 0; minor < most_minors; ++minor) all.push_back({.release = {major, minor}});
  }
  std::erase_if(all, [&](const pep::Version& version) { return !admits(version); });
  std::ranges::sort(all);
  return all;
}

std::string AdmittedReleases::text() const {
  Strings parts;
  for (const pep::Requirement& requirement : requirements_)
    add_unique(parts, requirement.name + requirement.versions.text());
  return join(parts, " and ");
}

std::vector<std::uint64_t> cuda_version_of(const pep::WheelName& name) {
  const auto local = name.local().cuda_version();
  return local.empty() ? pep::cuda_version_in(name.project()) : local;
}

}  // namespace wheelsmith::audit
