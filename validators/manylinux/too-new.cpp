#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (!wheel.view.portability) return;
  const policy::LinuxTag* oldest = nullptr;
  for (const policy::LinuxTag& tag : wheel.view.claimed) {
    const bool applies = tag.libc == policy::LinuxTag::Libc::Gnu && tag.machine == wheel.view.machine->name;
    if (applies && (!oldest || tag.version < oldest->version)) oldest = &tag;
  }
  if (!oldest) return;
  const std::vector<policy::HostNeed> unmet = wheel.view.portability->beyond(oldest->version);
  std::map<std::string, Backends::Excuse> excuses;
  for (const policy::HostNeed& need : unmet) excuses[wheel::installed_path(need.path)];
  for (auto& [path, excuse] : excuses)
    excuse = wheel.backends.excuse_for(wheel, path,
                                       [&](const elf::Object& file) { return excuses.contains(file.path); });
  for (const policy::HostNeed& need : unmet) {
    const Backends::Excuse excuse = excuses.at(wheel::installed_path(need.path));
    // A symbol version has some of its symbols after it, in brackets.
    const auto [version, symbols] = split_once(need.what, " (");
    const bool is_version = !version.contains(' ') && !symbols.empty();
    found.add_at(need.path, "{} does not promise ", oldest->text())
        .listing(
            {is_version ? std::string(version) : need.what},
            fmt("; the wheel's contents allow {}{}", wheel.view.portability->best.text(), clause_for(excuse)))
        .with_detail(is_version ? std::string(symbols.substr(0, symbols.size() - 1)) : "")
        .warning_if(excuse != Backends::Excuse::None);
  }
}

const Registered registered({
    .id = "manylinux/too-new",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A binary needs a newer glibc, libstdc++ or other system library than the tag promises. It is a "
             "warning for a plug-in.",
    .why = "The wheel installs on older systems, and fails to import there.",
    .fix = "build against an older sysroot, or use the tag that the contents allow",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
