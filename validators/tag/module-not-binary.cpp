#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  const bool was_read =
      member.elf || member.foreign || !member.elf.problem.empty() || !member.foreign.problem.empty();
  if (wheel::is_extension_module(member.name) && !was_read && member.damage.empty()) {
    found.add("it is named like a module, but is not a binary");
  }
}

const Registered registered({
    .id = "tag/module-not-binary",
    .severity = Severity::Error,
    .finds = "A file is named like an extension module, but is not a binary.",
    .why = "The import fails.",
    .fix = "find the step of the build that replaced or truncated it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
