#include "audit/validator.hpp"
#include "compare/losses.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Release& release, Observations& found) {
  for (const WheelSummary* wheel : release.wheels) {
    const compare::Profile* old = release.predecessor_of(*wheel);
    if (!old) continue;
    const Strings gone = compare::lost_contents(*old, *wheel);
    if (!gone.empty()) found.add("it lacks {}, which {} had", abridged(gone), old->file).about(wheel);
  }
}

const Registered registered({
    .id = "release/contents-dropped",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .only_with = Option::Baseline,
    .finds = "With --baseline: an extension module of the previous release, or all its files of one kind in "
             "a folder, that are gone and have not moved.",
    .why = "Code that still uses them fails when it gets there. Usually the list of package data or of "
           "extensions lost an entry.",
    .fix = "include them again, or waive this if they were meant to go",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
