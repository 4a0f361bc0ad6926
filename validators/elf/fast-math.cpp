#include "audit/validator.hpp"
#include "wheel/code_traits.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (member.code && member.code->startup.flushes_to_zero && !member.elf->is_program())
    found.add("loading it turns on flush-to-zero");
}

const Registered registered({
    .id = "elf/fast-math",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds = "Loading a library makes the CPU flush subnormal numbers to zero.",
    .why = "All code in that thread, NumPy included, then computes differently near zero.",
    .fix = "leave -ffast-math and -Ofast out of the link command",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
