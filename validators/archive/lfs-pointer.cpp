#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const wheel::Member& member : wheel.facts.members) {
    if (member.is_lfs_pointer)
      found.push_back({.path = member.name,
                       .message = "it is a Git LFS pointer, not the file itself",
                       .stops_a_release = true});
  }
}

const Registered registered({
    .id = "archive/lfs-pointer",
    .severity = Severity::Warning,
    .needs = {Part::Archive},
    .finds = "A Git LFS pointer in place of a library or data. `publish` refuses it.",
    .why = "The clone was made without Git LFS, so whatever reads the file gets three lines of text.",
    .fix = "run `git lfs pull`, and build again",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
