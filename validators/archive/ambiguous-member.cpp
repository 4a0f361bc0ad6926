#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const wheel::Member& member : wheel.facts.members) {
    if (!member.ambiguities.empty()) found.push_back({member.name, join(member.ambiguities, "; ")});
  }
}

const Registered registered({
    .id = "archive/ambiguous-member",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds = "A member whose local header and directory entry disagree.",
    .why = "pip reads the directory and uv the local headers, so they would install different things; uv and "
           "PyPI refuse such archives.",
    .fix = "write the wheel with an ordinary zip library, and do not edit it in place",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
