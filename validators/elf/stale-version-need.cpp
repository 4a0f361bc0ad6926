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
  if (!stale.empty()) found.add("the version table names ").listing(stale, ", but DT_NEEDED does not");
}

const Registered registered({
    .id = "elf/stale-version-need",
    .severity = Severity::Error,
    .finds = "A file needs symbol versions from a library that it no longer depends on.",
    .why = "The loader aborts the process.",
    .fix = "run `wheelsmith repair` on the linker's unedited output",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
