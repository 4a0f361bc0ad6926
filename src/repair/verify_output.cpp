#include "repair/verify_output.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "elf/demangle.hpp"
#include "repair/symbols.hpp"

namespace wheelsmith::repair {
namespace {

/// A part that a runtime opens by name inherits the RPATH of the files that led to the runtime. A host's
/// library that was bundled under a private name is still there for a file that was not edited.
bool is_found_unedited(const elf::Link& link, const wheel::Site& site, const RepairContext& context) {
  return context.must_not_edit(link.from.path) &&
         (context.policy.platforms.host_provides(link.name) ||
          (!link.from.elf->runpath && site.open(fmt("{}/{}", folder_of(link.from.path), link.name))));
}

void require_found(const elf::Link& link, const wheel::Site& site, const RepairContext& context) {
  if (link.route != elf::Link::Route::Missing || context.policy.vendors.is_plug_in(link.from.path) ||
      is_found_unedited(link, site, context))
    return;
  fail<Rejected>(
      "even after the repair, {} would not find {}{}", wheel::shown_path(link.from.path), link.name,
      context.must_not_edit(link.from.path) ? "; --edit-vendor-libraries lets its search path be changed"
                                            : "");
}

void require_nothing_newly_unresolved(const wheel::LinkModel& model, const Plan& plan) {
  for (const wheel::UnresolvedSymbol& each : model.unresolved()) {
    if (each.kind == wheel::UnresolvedSymbol::Kind::Unjudged ||
        plan.unresolved_symbols.contains(each.symbol->name))
      continue;
    fail<Rejected>("after the repair, {} would no longer find {}", wheel::shown_path(each.user.path),
                   elf::demangled(each.symbol->name));
  }
}

}  // namespace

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
  const auto is_provided = [&](const std::string& name) {
    return context.leaves_to_host(name) || plan.excluded.contains(name);
  };
  std::vector<elf::Link> links = elf::trace(binaries, {.open = open, .is_provided = is_provided});
  for (elf::Link& link : links) {
    if (&site.wheel_at(link.from.path) == &output) require_found(link, site, context);
    if (link.to.elf == &stand_in) link.to = {};
  }
  require_nothing_newly_unresolved(link_model_of(context, binaries, links, site.objects()), plan);
}

}  // namespace wheelsmith::repair
