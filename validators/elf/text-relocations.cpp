#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const elf::Object& binary, Observations& found) {
  if (binary.elf->has_text_relocations()) found.add("it has text relocations");
}

const Registered registered({
    .id = "elf/text-relocations",
    .severity = Severity::Warning,
    .finds = "The loader has to write to a library's code.",
    .why = "SELinux and systemd can forbid that, and the library then does not load.",
    .fix = "compile with -fPIC; -Wl,-z,text finds the cause",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
