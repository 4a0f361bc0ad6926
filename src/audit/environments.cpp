#include "audit/environments.hpp"

#include "base/glob.hpp"
#include "pep/name.hpp"
#include "toolchain/pip_catalogue.hpp"

namespace wheelsmith::audit {
namespace {

using toolchain::VersionEnd;

/// Of the Pythons that the wheel admits, those of the default matrix if there are any.
std::vector<pep::Python> pythons_to_try(const Subject& wheel) {
  const std::vector<pep::Python> admitted = wheel::LinuxView::pythons(wheel.facts);
  std::vector<pep::Python> usual =
      pep::parse_pythons(wheel.policy.config.toml("defaults.toml")["matrix"]["python"].texts());
  std::erase_if(usual, [&](pep::Python python) { return !contains(admitted, python); });
  return usual.empty() && !admitted.empty() ? std::vector{admitted.front()} : usual;
}

/// A user's system may be far newer than the wheel's tag, and takes every tag up to its own.
Strings platforms_of(const Subject& wheel) {
  if (wheel.view.claimed.empty() && !contains(wheel.facts.name->platforms, "any"))
    return wheel.facts.name->platforms;
  policy::LinuxTag tag = {
      .libc = wheel.view.libc(),
      .machine = wheel.view.claimed.empty() ? sys::host_machine() : wheel.view.claimed.front().machine};
  const bool is_musl = tag.libc == policy::LinuxTag::Libc::Musl;
  Strings platforms;
  const std::uint64_t oldest = is_musl ? 1 : 5;
  for (std::uint64_t minor = is_musl ? 2 : 50; minor >= oldest; --minor) {
    tag.version = {is_musl ? 1U : 2U, minor};
    append(platforms, wheel.policy.platforms.spellings(tag));
  }
  platforms.push_back("linux_" + tag.machine);
  return platforms;
}

Strings extras_for_users(const Subject& wheel) {
  Strings extras = mapped(wheel.facts.metadata->all("Provides-Extra"), pep::canonical_name);
  std::erase_if(extras, [](const std::string& extra) {
    return matches_any(
        {"dev", "devel*", "test*", "*-test*", "doc", "docs", "documentation", "lint*", "typing", "bench*"},
        extra);
  });
  return extras;
}

Environment resolve(const Subject& wheel, VersionEnd end, pep::Python python, toolchain::Catalogue& catalogue,
                    toolchain::Catalogue::Releases& chosen) {
  pep::MarkerValues markers = wheel.view.claimed.empty() && contains(wheel.facts.name->platforms, "any")
                                  ? pep::linux_marker_values(sys::host_machine())
                                  : wheel.marker_values;
  markers["python_version"] = python.version();
  markers.insert({{"python_full_version", python.version() + ".0"},
                  {"implementation_name", "cpython"},
                  {"platform_python_implementation", "CPython"}});
  Strings given =
      mapped(wheel.dependencies, [](const wheel::Facts* other) { return other->name->project(); });
  given.push_back(wheel.facts.name->project());
  const auto choose = [&](const std::string& extra) {
    markers["extra"] = extra;
    std::vector<pep::Requirement> wanted = wheel.all_requirements;
    std::erase_if(wanted, [&](const pep::Requirement& it) { return !it.may_apply(markers); });
    return choose_versions(wanted, end, markers, catalogue, chosen, given);
  };

  const toolchain::VersionChoice plain = choose("");
  Environment environment = {
      .label = fmt("with the {} versions that it allows", end == VersionEnd::Lowest ? "lowest" : "highest")};
  // What a dependency lacks is not this wheel's fault, and stays uninspected.
  for (const auto& [project, reason] : plain.unresolved) {
    if (find_by(wheel.requirements, &pep::Requirement::name, project))
      environment.unresolved.push_back(reason);
  }
  chosen = plain.releases;
  for (const std::string& extra : extras_for_users(wheel)) chosen = choose(extra).releases;
  return environment;
}

}  // namespace

std::vector<Environment> lowest_and_highest(const Subject& wheel, const toolchain::Provisioner& provisioner,
                                            unsigned jobs) {
  const std::vector<pep::Python> pythons = pythons_to_try(wheel);
  if (pythons.empty()) return {};
  std::map<pep::Python, toolchain::PipCatalogue> catalogues;
  std::vector<Environment> environments;
  for (const auto& [end, python] :
       {std::pair(VersionEnd::Lowest, pythons.front()), {VersionEnd::Highest, pythons.back()}}) {
    toolchain::PipCatalogue& catalogue =
        catalogues.try_emplace(python, provisioner, python, platforms_of(wheel), jobs).first->second;
    toolchain::Catalogue::Releases chosen;
    Environment& environment = environments.emplace_back(resolve(wheel, end, python, catalogue, chosen));
    for (const auto& [project, version] : chosen)
      environment.wheels.push_back(catalogue.wheel_of(project, version));
  }
  return environments;
}

}  // namespace wheelsmith::audit
