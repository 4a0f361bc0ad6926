#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (!member.device_code_problem.empty()) found.add(member.device_code_problem);
}

const Registered registered({
    .id = "gpu/unreadable",
    .severity = Severity::Error,
    .finds = "A CUDA fat binary, HIP bundle or kernel pack is malformed.",
    .why = "The GPU runtime probably cannot read it either.",
    .fix = "rebuild the file",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
