#include "audit/provenance.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Link& link, Observations& found) {
  if (wheel.view.claimed.empty()) return;
  if (const Provider provider = provider_of(wheel, link); provider.kind == Provider::Kind::Uninspected)
    found.add("the wheel lacks ").listing({link.name}, ", which may come with " + provider.where);
}

const Registered registered({
    .id = "library/not-inspected",
    .severity = Severity::Warning,
    .finds = "A needed library is not in the wheel, but may be in a dependency that the audit was not given.",
    .why = "If it is not there, the import fails.",
    .fix = "pass --resolve, or --with for that dependency",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
