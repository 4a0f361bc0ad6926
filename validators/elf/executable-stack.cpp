#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const elf::Object& binary, Observations& found) {
  if (binary.elf->is_program() || binary.elf->dynamic.empty() || !binary.elf->has_executable_stack()) return;
  found.add(binary.elf->segment(PT_GNU_STACK)
                ? "it asks for an executable stack"
                : "it has no PT_GNU_STACK, which on x86 means an executable stack");
}

const Registered registered({
    .id = "elf/executable-stack",
    .severity = Severity::Error,
    .finds = "A library asks for an executable stack, or on x86 does not say that it needs none.",
    .why = "Python cannot load it from glibc 2.41 on.",
    .fix = "link with -Wl,-z,noexecstack",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
