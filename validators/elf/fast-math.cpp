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
    .finds = "A library with a constructor that makes the CPU flush subnormal numbers to zero, as linking "
             "with -ffast-math or -Ofast adds.",
    .why = "After the import, all code in that thread computes differently near zero, NumPy and Python "
           "included.",
    .fix = "leave -ffast-math and -Ofast out of the link command, or link with GCC 13 or later",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
