#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const wheel::Member& member : wheel.facts.members) {
    if (wheel.facts.member(member.name) != &member)
      found.push_back({member.name, "it is in the archive more than once"});
  }
}

const Registered registered({
    .id = "archive/duplicate-member",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds = "Two members with one name.",
    .why = "Installers differ on which copy wins, and PyPI refuses the wheel.",
    .fix = "rewrite the archive instead of appending to it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
