#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (!member.ambiguities.empty()) found.add(join(member.ambiguities, "; "));
}

const Registered registered({
    .id = "archive/ambiguous-member",
    .severity = Severity::Error,
    .finds = "A member's local header and directory entry disagree.",
    .why = "pip and uv would read different things, and PyPI refuses the wheel.",
    .fix = "write the wheel with an ordinary zip library",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
