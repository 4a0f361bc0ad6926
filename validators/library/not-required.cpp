#include "audit/provenance.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Link& link, Observations& found) {
  const Provider provider = provider_of(wheel, link);
  if (provider.kind != Provider::Kind::Extra && provider.kind != Provider::Kind::Undeclared) return;
  found.add(provider.kind == Provider::Kind::Extra ? "only an extra installs " : "no requirement installs ")
      .listing({link.name})
      .with_detail("in " + provider.where)
      .with_hint(provider.hint);
}

const Registered registered({
    .id = "library/not-required",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Metadata},
    .finds = "A needed library comes from a wheel that is not required, or only by an extra.",
    .why = "After a plain installation, the file does not load.",
    .fix = "add the dependency",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
