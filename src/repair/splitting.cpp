#include "repair/splitting.hpp"

// Files keep their paths, so once both wheels are installed, the environment is what it was. RPATHs, and the
// paths by which Python code and runtimes find libraries and data, all hold without an edit.

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "repair/sbom.hpp"
#include "sys/hash.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::repair {
namespace {

using Members = std::set<std::string>;

/// The shared wheel must install wherever any of the others does.
const Original* most_portable(const std::vector<const Original*>& wheels,
                              const policy::Platforms& platforms) {
  return std::ranges::min(wheels, {}, [&](const Original* wheel) {
    const auto versions = mapped(wheel->facts.name->platforms, [&](const std::string& platform) {
      return platforms.parse_tag(platform).value_or(policy::LinuxTag()).version;
    });
    return std::pair(std::ranges::min(versions), wheel->facts.file_name);
  });
}

/// By the SBOM, the licence texts of the bundled libraries that move, or of those that stay.
Members bundled_licenses(const Original& wheel, const Members& shared, bool of_moving) {
  const wheel::Facts& facts = wheel.facts;
  if (!facts.member(facts.dist_info_path(sbom_file))) return {};
  Members texts;
  const Value sbom =
      parse_json(wheel::read_dist_info_file(wheel.file, facts, sbom_file), facts.dist_info_path(sbom_file));
  for (const Value& component : sbom["components"].items()) {
    if (shared.contains(component["bom-ref"].text()) != of_moving) continue;
    for (const Value& property : component["properties"].items()) {
      if (property["name"].text() == "wheelsmith:license-file")
        texts.insert(facts.dist_info_path(property["value"].text()));
    }
  }
  return texts;
}

/// Those that install a vendor's library which one of the shared libraries needs.
Strings requirements_of_libraries(const wheel::Facts& facts, const Members& shared,
                                  const policy::Policy& policy) {
  std::set<const policy::Runtime*> needed;
  for (const std::string& name : shared) {
    const wheel::Member& member = *facts.member(name);
    for (const std::string& library : member.elf ? member.elf->needed : Strings())
      needed.insert(policy.vendors.runtime_of(library));
  }
  needed.erase(nullptr);
  Strings requirements = facts.metadata->all("Requires-Dist");
  std::erase_if(requirements, [&](const std::string& text) {
    const auto parsed = pep::valid_requirements({text});
    return parsed.empty() || parsed.front().marker.contains("extra") ||
           std::ranges::none_of(needed, [&](const policy::Runtime* runtime) {
             return std::ranges::any_of(runtime->wheels, [&](const policy::Runtime::Wheel& home) {
               return runtime->is_installed_by(home, parsed.front());
             });
           });
  });
  return requirements;
}

pep::Headers metadata_of_libraries(const wheel::Facts& facts) {
  const pep::Headers& own = *facts.metadata;
  const std::string name = own.first("Name").value_or(facts.name->project());
  pep::Headers metadata("");
  metadata.set("Metadata-Version", own.all("Metadata-Version"));
  metadata.set("Name", {pep::WheelName::libraries_project_of(name)});
  metadata.set("Version", own.all("Version"));
  metadata.set("Summary", {fmt("The shared libraries of {}", name)});
  for (const char* field :
       {"Home-page", "Author", "Author-email", "Maintainer", "Maintainer-email", "License",
        "License-Expression", "License-File", "Project-URL", "Requires-Python"})
    metadata.set(field, own.all(field));
  return metadata;
}

Plan plan_libraries(const Original& donor, const Members& shared, const policy::Policy& policy) {
  const wheel::Facts& facts = donor.facts;
  Plan plan = {.name = *facts.name,
               .requirements = requirements_of_libraries(facts, shared, policy),
               .keeps_tags_in_wheel_file = false,
               .metadata = metadata_of_libraries(facts)};
  plan.name.distribution = pep::escaped_name(facts.name->libraries_project());
  plan.name.interpreters = {"py3"};
  plan.name.abis = {"none"};
  Members kept = {facts.dist_info_path("METADATA"), facts.dist_info_path("WHEEL")};
  for (const std::string& file : facts.metadata->all("License-File")) kept.insert(facts.dist_info_path(file));
  const Members moving = bundled_licenses(donor, shared, true);
  const Members staying = bundled_licenses(donor, shared, false);
  for (const wheel::Member& member : facts.members) {
    const bool is_notice = member.name.starts_with(facts.dist_info_path("licenses/")) ||
                           member.name.starts_with(facts.dist_info_path("sboms/"));
    const bool goes_along = is_notice && (moving.contains(member.name) || !staying.contains(member.name));
    if (member.is_folder() || (!shared.contains(member.name) && !kept.contains(member.name) && !goes_along))
      plan.removed.insert(member.name);
  }
  // When pip uninstalls, it removes a folder only if one of the project's files lies directly in it.
  std::map<std::string_view, bool> has_file;
  for (const std::string& name : shared)
    has_file[split_once(name, "/").first] |= std::ranges::count(name, '/') < 2;
  for (const auto& [top, is_removed] : has_file) {
    if (!is_removed)
      plan.rewritten[fmt("{}/{}.txt", top, plan.name.distribution)] =
          fmt("Some files below this folder belong to {}.\n", plan.name.project());
  }
  return plan;
}

Plan plan_remainder(const Original& wheel, const Members& shared) {
  const wheel::Facts& facts = wheel.facts;
  Plan plan = {.name = *facts.name, .requirements = facts.metadata->all("Requires-Dist"), .removed = shared};
  plan.requirements.push_back(fmt("{}=={}", facts.name->libraries_project(), facts.name->version.text()));
  const Members staying = bundled_licenses(wheel, shared, false);
  for (const std::string& text : bundled_licenses(wheel, shared, true)) {
    if (!staying.contains(text)) plan.removed.insert(text);
  }
  // An entry for a folder that has moved would leave it behind, empty, after an uninstall.
  for (const wheel::Member& member : facts.members) {
    if (member.is_folder() &&
        std::ranges::all_of(facts.names_starting_with(member.name),
                            [&](std::string_view name) {
                              return name.ends_with('/') || plan.removed.contains(std::string(name));
                            }) &&
        facts.names_starting_with(member.name, 2).size() > 1)
      plan.removed.insert(member.name);
  }
  return plan;
}

void require_splittable(const wheel::Facts& facts) {
  if (wheel::pinned_libraries(facts) || facts.name->is_of_shared_libraries())
    fail<Rejected>("{} is part of a split release already", facts.file_name);
  if (facts.name->is_variant())
    fail<Rejected>("{} is a wheel variant; split the plain wheels, and then retag them with --as-variants",
                   facts.file_name);
}

}  // namespace

SplitPlan plan_split(const std::vector<const Original*>& wheels, const policy::Policy& policy) {
  for (const Original* wheel : wheels) require_splittable(wheel->facts);
  const Original* donor = most_portable(wheels, policy.platforms);
  const Members shared =
      wheel::shared_members(mapped(wheels, [](const Original* wheel) { return &wheel->facts; }), policy);
  if (shared.empty()) {
    fail<Rejected>(
        "{} {}", donor->facts.file_name,
        wheels.size() > 1
            ? "and the wheels for its other Pythons have no library in common"
            : "bundles no library; with the wheels for other Pythons, its own libraries can move too");
  }
  const Strings parts =
      mapped(shared, [&](const std::string& name) { return name + donor->facts.member(name)->sha256; });
  return {.donor = donor,
          .libraries = plan_libraries(*donor, shared, policy),
          .remainders = mapped(wheels, [&](const Original* wheel) { return plan_remainder(*wheel, shared); }),
          .contents = sys::fingerprint(parts)};
}

}  // namespace wheelsmith::repair
