#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (member.is_lfs_pointer) found.add("it is a Git LFS pointer, not the file itself").stopping_a_release();
}

const Registered registered({
    .id = "archive/lfs-pointer",
    .severity = Severity::Warning,
    .finds = "A member is a Git LFS pointer. `publish` refuses it.",
    .why = "Users get three lines of text instead of the file.",
    .fix = "run `git lfs pull`, and build again",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
