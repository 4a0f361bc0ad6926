#include "audit/validator.hpp"
#include "elf/demangle.hpp"
#include "wheel/link_model.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// Returns the links from the files of one required wheel to the libraries of another.
std::vector<elf::Link> links_between_dependencies(const Subject& wheel) {
  std::vector<elf::Link> links;
  for (const elf::Object& user : wheel.site.objects()) {
    const wheel::Facts* owner = &wheel.site.wheel_at(user.path);
    if (!contains(wheel.required, owner) || user.elf->is_program() ||
        wheel.policy.vendors.is_plug_in(user.path))
      continue;
    for (const std::string& name : user.elf->needed) {
      if (wheel.policy.platforms.host_provides(name, wheel.view.libc())) continue;
      const auto library = wheel.site.find_by_name(name, user);
      if (!library) continue;
      const wheel::Facts* provider = &wheel.site.wheel_at(library->path);
      if (provider != owner && contains(wheel.required, provider))
        links.push_back({.from = user, .name = name, .to = *library});
    }
  }
  return links;
}

bool is_loaded_on_import(const Subject& wheel, const elf::Object& file) {
  return wheel.link_model && !wheel.optional_files.contains(file.path) &&
         std::ranges::any_of(wheel.link_model->scopes(), [&](const wheel::LoadScope& scope) {
           return find_by(scope.objects, &elf::Object::elf, file.elf) != nullptr;
         });
}

void report(const Subject& wheel, const std::vector<const elf::Link*>& suspects, const Strings& symbols,
            bool is_certain, Observations& found) {
  const auto release_of = [&](const elf::Object& file) { return *wheel.site.wheel_at(file.path).name; };
  const auto is_direct = [&](const elf::Object& file) {
    return find_by(wheel.requirements, &pep::Requirement::name, release_of(file).project()) != nullptr;
  };
  const auto text_of = [&](const elf::Object& file) {
    return fmt("{} {}", release_of(file).project(), release_of(file).version_text);
  };
  Strings providers;
  for (const elf::Link* link : suspects) add_unique(providers, text_of(link->to));
  const elf::Link& link = *suspects.front();
  const bool is_this_wheels_fault =
      is_loaded_on_import(wheel, link.from) || (is_direct(link.from) && is_direct(link.to));
  found.add_at(wheel.metadata_path(), "{} needs ", text_of(link.from))
      .listing(symbols, fmt(", which {} does not have", join(providers, " or ")))
      .warning_if(!is_certain || !is_this_wheels_fault);
}

void check(const Subject& wheel, Observations& found) {
  const std::vector<elf::Link> links = links_between_dependencies(wheel);
  const policy::Machine* machine =
      links.empty() ? nullptr : wheel.policy.platforms.machine(links.front().from.elf->identity);
  if (!machine) return;
  std::vector<elf::Object> users;
  for (const elf::Link& link : links) {
    if (!find_by(users, &elf::Object::elf, link.from.elf)) users.push_back(link.from);
    if (const Strings versions = wheel::missing_versions(link); !versions.empty())
      report(wheel, {&link}, versions, true, found);
  }
  const wheel::LinkModel model({.policy = wheel.policy,
                                .machine = *machine,
                                .libc = wheel.view.libc(),
                                .binaries = users,
                                .links = links,
                                .installed = wheel.site.objects(),
                                .pythons = wheel::LinuxView::pythons(wheel.facts)});
  // Each key has the links that may be to blame, and whether nothing else could supply the symbols.
  std::map<std::pair<std::vector<const elf::Link*>, bool>, Strings> missing;
  for (const wheel::UnresolvedSymbol& each : model.unresolved()) {
    if (each.kind != wheel::UnresolvedSymbol::Kind::Undefined || !each.sources.empty()) continue;
    const elf::VersionNeed* need = each.user.elf->version_needed_by(*each.symbol);
    std::vector<const elf::Link*> suspects;
    for (const elf::Link& link : links) {
      if (link.from.elf == each.user.elf && (!need || need->library == link.name)) suspects.push_back(&link);
    }
    const bool is_certain = need || is_loaded_on_import(wheel, each.user) ||
                            model.scopes()[each.scope].entry == wheel::LoadScope::Entry::Module;
    if (!suspects.empty()) missing[{suspects, is_certain}].push_back(elf::demangled(each.symbol->name));
  }
  for (const auto& [key, symbols] : missing) report(wheel, key.first, symbols, key.second, found);
}

const Registered registered({
    .id = "symbols/dependency-mismatch",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive, Part::Metadata},
    .finds = "One dependency needs a symbol that the given or resolved release of another lacks. It is a "
             "warning unless the wheel loads that file or requires both directly.",
    .why = "Loading the dependency fails with 'undefined symbol'.",
    .fix = "require releases that were built for each other, such as those of one toolkit",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
