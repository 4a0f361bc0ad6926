#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const wheel::Member& member : wheel.facts.members) {
    if (member.is_host_binary() && member.elf->is_program() && !member.is_executable()) {
      found.push_back({member.name, fmt("it is a program, but its mode is {:o}", member.mode & 0777U)});
    }
  }
}

const Registered registered({
    .id = "archive/not-executable",
    .severity = Severity::Warning,
    .needs = {Part::Archive},
    .finds = "A compiled program without an execute bit.",
    .why = "It is installed so, and running it gives 'Permission denied'.",
    .fix = "keep file modes when packing; Python's zipfile drops them when it extracts",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
