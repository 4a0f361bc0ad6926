#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const elf::Object& binary, Observations& found) {
  Strings stale;
  for (const elf::VersionNeed& need : binary.elf->version_needs) {
    // The loader itself is always there.
    if (!contains(binary.elf->needed, need.library) && !need.library.starts_with("ld"))
      add_unique(stale, need.library);
  }
  if (!stale.empty())
    found.add("it needs symbol versions from {}, which is not among its dependencies", abridged(stale));
}

const Registered registered({
    .id = "elf/stale-version-need",
    .severity = Severity::Error,
    .finds = "A symbol version that is needed from a library which the file no longer names as a dependency.",
    .why = "The loader aborts the process. A tool renamed or removed the dependency, and left the version "
           "table behind.",
    .fix = "make the edit again, from the linker's output, with `wheelsmith repair`",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
