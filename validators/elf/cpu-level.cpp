#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const elf::Object& binary, Observations& found) {
  if (binary.elf->x86_level > 1) found.add("it needs x86-64-v{}", binary.elf->x86_level);
}

const Registered registered({
    .id = "elf/cpu-level",
    .severity = Severity::Error,
    .finds = "A binary that is marked as needing x86-64-v2, v3 or v4. An unmarked one may still need them.",
    .why = "The tag promises every x86-64 CPU, and on older ones the loader refuses the file.",
    .fix = "build with -march=x86-64, and choose faster code at run time",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
