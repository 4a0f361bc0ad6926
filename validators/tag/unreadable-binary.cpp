#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (!member.foreign.problem.empty()) found.add(member.foreign.problem);
}

const Registered registered({
    .id = "tag/unreadable-binary",
    .severity = Severity::Error,
    .finds = "A macOS or Windows binary is malformed.",
    .why = "It will not load.",
    .fix = "rebuild the file",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
