#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (!member.damage.empty()) found.add(member.damage);
}

const Registered registered({
    .id = "archive/damaged-member",
    .severity = Severity::Error,
    .finds = "A member has the wrong size or CRC, is encrypted, or uses an unusual compression.",
    .why = "The installation stops halfway.",
    .fix = "build or download the wheel again",
    .check = check,
    .must_be_fixed = true,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
