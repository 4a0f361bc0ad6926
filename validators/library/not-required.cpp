#include "audit/provenance.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Link& link, Observations& found) {
  const Provider provider = provider_of(wheel, link);
  if (provider.kind != Provider::Kind::Extra && provider.kind != Provider::Kind::Undeclared) return;
  found
      .add("it needs {} from {}, which is {}", link.name, provider.where,
           provider.kind == Provider::Kind::Extra ? "installed only with an extra" : "not required")
      .with_hint(provider.hint);
}

const Registered registered({
    .id = "library/not-required",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Metadata},
    .finds = "A needed library from a wheel that Requires-Dist does not bring in, or only with an extra.",
    .why = "After a plain installation the file does not load.",
    .fix = "add the dependency",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
