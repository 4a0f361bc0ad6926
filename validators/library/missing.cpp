#include "audit/provenance.hpp"
#include "audit/requirements.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// Returns the framework that would bring the library, if the file links to one that no requirement names.
const policy::Runtime* undeclared_framework(const Subject& wheel, const elf::Link& link) {
  if (!comes_with_frameworks(wheel, link.name)) return nullptr;
  for (const std::string& name : link.from.elf->needed) {
    const policy::Runtime* runtime = wheel.policy.vendors.runtime_of(name);
    if (runtime && !runtime->framework_module.empty() && !wheel.site.find_by_name(name, link.from) &&
        !wheel.options.leaves_out(name) && !AdmittedReleases(wheel, runtime->wheels.at(0).package).is_named())
      return runtime;
  }
  return nullptr;
}

void check(const Subject& wheel, const elf::Link& link, Observations& found) {
  if (wheel.view.claimed.empty()) return;
  // With another C library, all of its parts would be missed; manylinux/wrong-libc tells the cause.
  const policy::LinuxTag::Libc libc = wheel.policy.platforms.libc_of(*link.from.elf);
  if (libc != policy::LinuxTag::Libc::Any && libc != wheel.view.libc()) return;
  // A library that is there but malformed has its own finding.
  const auto is_it = [&](const wheel::Member& member) {
    return (!member.damage.empty() || !member.elf.problem.empty()) && base_name(member.name) == link.name;
  };
  const Provider provider = provider_of(wheel, link);
  if (provider.kind != Provider::Kind::Nobody || std::ranges::any_of(wheel.facts.members, is_it)) return;
  const Backends::Excuse excuse = wheel.backends.excuse_for(
      wheel, link.from.path, [&](const elf::Object& file) { return contains(file.elf->needed, link.name); });
  if (const policy::Runtime* framework = undeclared_framework(wheel, link)) {
    const std::string& package = framework->wheels.at(0).package;
    found.add("the wheel does not require {}, which brings ", package)
        .listing({link.name})
        .with_hint(fmt("add {} to the dependencies", package));
  } else {
    const bool is_excused = excuse != Backends::Excuse::None && provider.hint.empty();
    found.add("nothing provides ")
        .listing({link.name}, clause_for(excuse))
        .with_hint(is_excused ? "pass --external for what users provide, and bundle or require the rest"
                              : provider.hint);
  }
  found.back()
      .warning_if(excuse != Backends::Excuse::None)
      .stopping_a_release(!wheel.is_known_plug_in(link.from.path));
}

const Registered registered({
    .id = "library/missing",
    .severity = Severity::Error,
    .finds = "A needed library is not in the wheel, in a dependency or on every host. It is a warning if "
             "only a plug-in needs it, but `publish` refuses that unless the plug-in is a vendor's or in "
             "repair.plug_ins.",
    .why = "The file loads only on machines that happen to have that library.",
    .fix = "bundle it with `wheelsmith repair`, pass --resolve if a dependency has it, or pass --external if "
           "users provide it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
