#include "audit/coverage.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const wheel::Member& member, Observations& found) {
  if (keeps_code_elsewhere(member) && !wheel.is_vendors(member) && !promised_targets(wheel).empty())
    found.add("its GPU code is in a kernel pack, so its targets were not checked");
}

const Registered registered({
    .id = "gpu/code-elsewhere",
    .severity = Severity::Note,
    .needs = {Part::Name, Part::Archive},
    .finds = "A library keeps its GPU code in the .kpack files of another wheel.",
    .why = "Its targets cannot be checked from this wheel.",
    .fix = "check that a dependency provides the pack for each target",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
