#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

using Format = elf::ForeignBinary::Format;

/// The CPUs that a platform tag promises in that format; none if the tag is for another system.
Strings cpus_promised(const std::string& platform, Format format) {
  if (format == Format::Pe) {
    if (platform == "win32") return {"i386"};
    return platform.starts_with("win_") ? Strings{platform == "win_amd64" ? "x86_64" : platform.substr(4)}
                                        : Strings();
  }
  const Strings parts = split(platform, '_');
  if (parts.size() < 4 || (parts[0] != "macosx" && parts[0] != "ios")) return {};
  if (parts[3] == "universal2") return {"x86_64", "arm64"};
  return {parts[3] == "x86" || parts[3] == "intel" || parts[3] == "universal" ? "x86_64" : parts[3]};
}

void check(const Subject& wheel, Observations& found) {
  for (const std::string& platform : wheel.facts.name->platforms) {
    for (const wheel::Member& member : wheel.facts.members) {
      const auto report = [&](const std::string& actual) {
        found.add_at(member.name, "it is for {}, but the wheel is tagged {}", actual, platform);
      };
      if (member.is_host_binary() && wheel::is_extension_module(member.name) &&
          (platform.starts_with("win") || platform.starts_with("macosx")))
        report("Linux");
      if (!member.foreign) continue;
      const Strings cpus = mapped(member.foreign->slices, &elf::ForeignBinary::Slice::cpu);
      const Strings promised = cpus_promised(platform, member.foreign->format);
      const bool lacks_one =
          std::ranges::any_of(promised, [&](const std::string& cpu) { return !contains(cpus, cpu); });
      if (lacks_one || (promised.empty() && wheel::is_extension_module(member.name)))
        report(fmt("{} on {}", member.foreign->system(), join(cpus, " and ")));
    }
    if (!found.empty()) return;
  }
}

const Registered registered({
    .id = "tag/wrong-system",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A macOS or Windows binary is for another CPU than the tag names, or a module is for another "
             "operating system.",
    .why = "The wheel installs, and then fails to import.",
    .fix = "build for the tag's system and CPU, or correct the tag",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
