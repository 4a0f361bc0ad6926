#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const elf::Link& link : wheel.links) {
    // For a library with no versions at all, the loader only warns.
    if (!link.to.elf || link.to.elf->versions_defined.empty()) continue;
    Strings missing;
    for (const elf::VersionNeed& need : link.from.elf->version_needs) {
      if (need.library == link.name && !contains(link.to.elf->versions_defined, need.version))
        missing.push_back(need.version);
    }
    if (!missing.empty())
      found.push_back(
          {wheel.member_name(link.from),
           fmt("it needs {}, which {} does not have", abridged(missing), wheel::shown_path(link.to.path))});
  }
}

const Registered registered({
    .id = "library/version-missing",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A symbol version that the library which will be loaded does not have.",
    .why = "The loader refuses the file. It was linked against a newer release than the one that is bundled "
           "or required.",
    .fix = "bundle or require the release that it was linked against",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
