#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const auto& [path, elf] : wheel.view.binaries) {
    // What was bundled is not the project's to strip.
    if (!wheel.is_own(*wheel.facts.member(path))) continue;
    std::uint64_t size = 0;
    bool describes_code = false;
    for (const elf::Section& section : elf->sections) {
      if (section.name.starts_with(".debug_") || section.name.starts_with(".zdebug_")) size += section.size;
      describes_code = describes_code || section.name.ends_with("debug_info");
    }
    // musl's start-up files bring a little along.
    const std::uint64_t tolerated = wheel.view.libc() == policy::LinuxTag::Libc::Musl ? 65536 : 0;
    if (describes_code && size > tolerated) {
      found.push_back(
          {path, fmt("{} of its {} are debug information", human_size(size), human_size(elf->file_size))});
    }
  }
}

const Registered registered({
    .id = "elf/debug-information",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds = "One of the project's own binaries that carries DWARF debug information.",
    .why = "It often makes up most of the file, and tells the paths of the build machine.",
    .fix = "strip it with --strip-debug before the repair, and publish the debug files apart",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
