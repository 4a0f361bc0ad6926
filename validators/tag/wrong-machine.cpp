#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const bool pure = contains(wheel.facts.name->platforms, "any");
  for (const wheel::Member& member : wheel.facts.members) {
    if (!member.is_host_binary()) continue;
    const policy::Machine* machine = wheel.policy.platforms.machine(member.elf->identity);
    const std::string actual = machine ? machine->name : fmt("ELF machine {}", member.elf->identity.machine);
    if (pure && !member.elf->dynamic.empty()) {
      found.add_at(member.name, "it is for Linux on {}, but the wheel is tagged for any platform", actual);
    }
    const auto contradicts = [&](const policy::LinuxTag& tag) {
      return tag.machine != actual && wheel.policy.platforms.machine(tag.machine);
    };
    if (const policy::LinuxTag* tag = find_by(wheel.view.claimed, contradicts, true)) {
      found.add_at(member.name, "it is for {}, but the wheel is tagged {}", actual, tag->text());
    }
  }
  for (const policy::Arch& arch : wheel.options.archs) {
    if (arch.machine.empty() || wheel.view.claimed.empty() ||
        wheel.view.claimed.front().machine == arch.machine)
      continue;
    const auto wants_this = [&](const policy::Arch& other) {
      return other.machine == wheel.view.claimed.front().machine;
    };
    if (std::ranges::none_of(wheel.options.archs, wants_this)) {
      found.add("it should be for {}, but is tagged {}", arch.machine, wheel.view.claimed.front().text());
    }
  }
}

const Registered registered({
    .id = "tag/wrong-machine",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "An ELF file is for another CPU than the tag names, or the wheel is tagged for any platform.",
    .why = "The wheel installs, and then fails to import.",
    .fix = "build with a compiler for the tag's machine, or correct the tag",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
