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
    .finds = "The wheel has a library of the GPU driver, or its stub.",
    .why = "It does not match most users' kernel modules, so the wheel finds no GPU.",
    .fix = "leave it to the host; `wheelsmith repair` does",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
