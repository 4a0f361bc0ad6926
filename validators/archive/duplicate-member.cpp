#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const wheel::Member& member, Observations& found) {
  if (wheel.facts.member(member.name) != &member) found.add("it is in the archive more than once");
}

const Registered registered({
    .id = "archive/duplicate-member",
    .severity = Severity::Error,
    .finds = "Two members have the same name.",
    .why = "Installers differ on which one wins, and PyPI refuses the wheel.",
    .fix = "rewrite the archive instead of appending to it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
