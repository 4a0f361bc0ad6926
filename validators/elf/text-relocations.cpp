#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const elf::Object& binary, Observations& found) {
  if (binary.elf->has_text_relocations()) found.add("it has text relocations");
}

const Registered registered({
    .id = "elf/text-relocations",
    .severity = Severity::Warning,
    .finds = "A library whose code the loader has to write to.",
    .why = "It does not load where SELinux or systemd's MemoryDenyWriteExecute forbids that, and processes "
           "cannot share its code.",
    .fix = "compile with -fPIC, and move address tables in assembly to .data.rel.ro; -Wl,-z,text finds them",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
