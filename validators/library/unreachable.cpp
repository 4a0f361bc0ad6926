#include "audit/provenance.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (wheel.view.claimed.empty()) return;
  for (const elf::Link& link : wheel.links) {
    if (const Provisioner provider = provider_of(wheel, link);
        provider.kind == Provisioner::Kind::Unreachable) {
      found.push_back({wheel.member_name(link.from),
                       fmt("it needs {}, but its search path does not lead to {}", link.name, provider.where),
                       provider.hint});
    }
  }
}

const Registered registered({
    .id = "library/unreachable",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds = "A needed library that is in the wheel or a dependency, but not on the search path of the file "
             "that needs it.",
    .why = "The file loads only if something else has loaded that library first. A DT_RUNPATH also hides the "
           "DT_RPATH of the files that lead to this one.",
    .fix = "give the file an $ORIGIN entry that leads to the library; `wheelsmith repair` does",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
