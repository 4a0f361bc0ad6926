#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const auto& [path, elf] : wheel.view.binaries) {
    if (elf->is_program() || elf->dynamic.empty()) continue;
    const elf::Segment* stack = elf->segment(PT_GNU_STACK);
    if (stack && (stack->flags & PF_X) != 0) found.push_back({path, "it asks for an executable stack"});
    if (!stack && (elf->identity.machine == EM_X86_64 || elf->identity.machine == EM_386)) {
      found.push_back({path, "it has no PT_GNU_STACK, which on x86 means an executable stack"});
    }
  }
}

const Registered registered({
    .id = "elf/executable-stack",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A library that asks for an executable stack, or that on x86 does not say.",
    .why = "From glibc 2.41 on, Python cannot load it; older systems give the whole process an executable "
           "stack.",
    .fix = "link with -Wl,-z,noexecstack; the cause is usually an assembly file without a .note.GNU-stack "
           "section",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
