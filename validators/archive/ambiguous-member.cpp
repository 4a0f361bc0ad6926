#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (!member.ambiguities.empty()) found.add(join(member.ambiguities, "; "));
}

const Registered registered({
    .id = "archive/ambiguous-member",
    .severity = Severity::Error,
    .finds = "A member whose local header and directory entry disagree.",
    .why = "pip reads the directory and uv the local headers, so they would install different things; uv and "
           "PyPI refuse such archives.",
    .fix = "write the wheel with an ordinary zip library, and do not edit it in place",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
