#include "audit/provenance.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Link& link, Observations& found) {
  if (wheel.view.claimed.empty()) return;
  if (const Provider provider = provider_of(wheel, link); provider.kind == Provider::Kind::Uninspected)
    found.add("it needs {}, which may come with {}", link.name, provider.where);
}

const Registered registered({
    .id = "library/not-inspected",
    .severity = Severity::Warning,
    .finds = "A needed library that is not in the wheel, and that a dependency whose wheel was not available "
             "may provide.",
    .why =
        "If that dependency does not have it in every version that the requirement allows, the import fails.",
    .fix = "pass --resolve, or --with for that dependency",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
