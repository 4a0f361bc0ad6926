#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (!member.damage.empty()) found.add(member.damage);
}

const Registered registered({
    .id = "archive/damaged-member",
    .severity = Severity::Error,
    .finds = "A member that does not unpack to the size and CRC that the archive declares, or that is "
             "encrypted or compressed with an unusual method.",
    .why = "The installation stops halfway.",
    .fix = "build or download the wheel again",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
