#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const elf::Object& binary, Observations& found) {
  if (binary.elf->x86_level > 1) found.add("it needs x86-64-v{}", binary.elf->x86_level);
}

const Registered registered({
    .id = "elf/cpu-level",
    .severity = Severity::Error,
    .finds = "A binary is marked as needing x86-64-v2, v3 or v4.",
    .why = "The tag promises every x86-64 CPU, but the loader refuses the file on older ones.",
    .fix = "build with -march=x86-64, and choose faster code at run time",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
