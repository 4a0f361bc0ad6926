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
    .finds = "A compiled program without an execute bit.",
    .why = "It is installed so, and running it gives 'Permission denied'.",
    .fix = "keep file modes when packing; Python's zipfile drops them when it extracts",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
