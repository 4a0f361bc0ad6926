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
  std::map<std::string, Strings> unmet;
  for (const policy::HostNeed& need : wheel.view.portability->beyond(oldest->version))
    add_unique(unmet[need.path], need.what);
  for (const auto& [path, needs] : unmet) {
    found
        .add_at(path, "it needs {}, which {} does not promise; the wheel's contents allow {}",
                abridged(needs, 3), oldest->text(), wheel.view.portability->best.text())
        .warning_if(wheel.is_optional(path));
  }
}

const Registered registered({
    .id = "manylinux/too-new",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A binary that needs a newer glibc, libstdc++ or other system library than the wheel's "
             "manylinux tag promises, by a symbol version or by a symbol that has none. It is a warning for "
             "an optional plug-in.",
    .why = "The wheel installs on older systems and then fails to import, with \"version `GLIBC_2.34' not "
           "found\" or \"undefined symbol\".",
    .fix =
        "build against an older sysroot, link libstdc++ statically, or use the tag that the contents allow",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
