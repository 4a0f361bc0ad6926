#include "repair/verify_output.hpp"

#include "base/error.hpp"

namespace wheelsmith::repair {
void require_versions(const elf::Link& link) {
  const Strings& defined = link.to.elf->versions_defined;
  // Of a library that uses versions and defines none, the loader only warns.
  if (defined.empty() && link.to.elf->dynamic_value(DT_VERSYM)) return;
  for (const elf::VersionNeed& need : link.from.elf->version_needs) {
    if (need.library != link.name || contains(defined, need.version)) continue;
    fail<Rejected>(
        "{} would not load: it needs version {} of {}, which that copy lacks. Is it the one that it was "
        "linked against?",
        wheel::shown_path(link.from.path), need.version, policy::public_name(link.name));
  }
}

void require_loadable(const wheel::Facts& output, const RepairContext& context, const Plan& plan) {
  if (!context.view.machine) return;
  wheel::Site site;
  site.install(output);
  std::vector<elf::Object> binaries = site.objects();
  std::erase_if(binaries, [&](const elf::Object& object) {
    return object.elf->identity != context.view.machine->identity;
  });
  for (const wheel::Facts* companion : context.companions) site.install(*companion);

  const elf::Summary stand_in = {{.identity = context.view.machine->identity}};
  const auto open = [&](const std::string& path) {
    const std::string plain = fs::path(path).lexically_normal();
    return plan.promised.contains(plain) ? elf::Object{.path = plain, .elf = &stand_in} : site.open(path);
  };
  for (const elf::Link& link :
       elf::trace(binaries, {.open = open, .is_provided = [&](const std::string& name) {
                               return context.leaves_to_host(name) || plan.excluded.contains(name);
                             }})) {
    if (&site.wheel_at(link.from.path) != &output) continue;
    if (link.route == elf::Link::Route::Missing && !context.policy.vendors.is_plug_in(link.from.path))
      fail<Rejected>("even after the repair, {} would not find {}", wheel::shown_path(link.from.path),
                     link.name);
    if (link.to.elf && link.to.elf != &stand_in) require_versions(link);
  }
}

}  // namespace wheelsmith::repair
