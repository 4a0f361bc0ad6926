#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (member.is_host_binary() && member.elf->is_program() && !member.is_executable()) {
    found.add("it is a program, but its mode is {:o}", member.mode & 0777U);
  }
}

const Registered registered({
    .id = "archive/not-executable",
    .severity = Severity::Warning,
    .finds = "A compiled program has no execute bit.",
    .why = "Running it gives 'Permission denied'.",
    .fix = "keep the file modes when you pack the wheel",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
