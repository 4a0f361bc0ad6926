#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (!member.device_code_problem.empty()) found.add(member.device_code_problem);
}

const Registered registered({
    .id = "gpu/unreadable",
    .severity = Severity::Error,
    .finds = "A CUDA fat binary, HIP offload bundle or kernel pack that is malformed.",
    .why = "The GPU runtime is unlikely to read it either, and nothing can be said about the targets.",
    .fix = "rebuild the file; if it was patched or stripped, compare it with the linker's output",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
