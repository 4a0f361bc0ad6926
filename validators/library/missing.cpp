#include "audit/provenance.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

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
  found.add("it needs {}, which nothing provides", link.name)
      .with_hint(provider.hint)
      .warning_if(wheel.optional_files.contains(link.from.path))
      .stopping_a_release(!wheel.is_known_plug_in(link.from.path));
}

const Registered registered({
    .id = "library/missing",
    .severity = Severity::Error,
    .finds = "A needed library that is neither in the wheel, nor in a declared dependency, nor on every "
             "host. It is a warning if only an optional plug-in needs it, which `publish` refuses unless it "
             "is a vendor's or in repair.plug_ins.",
    .why = "The file loads only on machines that happen to have that library.",
    .fix = "bundle it with `wheelsmith repair`; or pass --resolve or --with for the dependency that has it, "
           "or --external if users provide it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
