#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  if (wheel.policy.vendors.is(policy::Role::Driver, binary.path) ||
      wheel.policy.vendors.is(policy::Role::Driver, binary.elf->soname)) {
    found.add("it is part of the GPU driver");
  }
}

const Registered registered({
    .id = "library/bundled-driver",
    .severity = Severity::Error,
    .finds = "A library of the GPU driver, or its link-time stub, in the wheel.",
    .why = "It must match the kernel module of the user's machine, so the wheel sees no GPU on nearly all of "
           "them.",
    .fix = "leave it to the host; `wheelsmith repair` does",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
