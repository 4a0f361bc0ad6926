#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const wheel::Member& member, Observations& found) {
  if (!member.foreign || member.foreign->format != elf::ForeignBinary::Format::MachO) return;
  for (const std::string& platform : wheel.facts.name->platforms) {
    if (!platform.starts_with("macosx_")) continue;
    for (const auto& [cpu, oldest] : member.foreign->slices) {
      auto promised = dotted_numbers(replace_all(platform.substr(7), "_", "."));
      // No Mac with that CPU has an older system.
      if (cpu == "arm64") promised = std::max(promised, {11, 0});
      if (oldest <= promised || !(platform.ends_with(cpu) || platform.contains("universal"))) continue;
      found.add("on {} it needs macOS {}, but the wheel is tagged {}", cpu, dotted(oldest), platform);
    }
  }
}

const Registered registered({
    .id = "tag/system-too-new",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A binary needs a newer macOS than the tag promises.",
    .why = "The wheel installs on older systems, and may fail to load there.",
    .fix = "set MACOSX_DEPLOYMENT_TARGET for everything that is bundled, or raise the tag",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
