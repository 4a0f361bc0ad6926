#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// Of the wheels that users of `like` could take, the one for the oldest system.
const compare::Profile* most_portable(const compare::Profiles& wheels, const compare::Profile& like) {
  const compare::Profile* best = nullptr;
  for (const compare::Profile* wheel : wheels) {
    if (wheel->system == like.system && wheel->shares_a_python_with(like) &&
        (!best || wheel->oldest_system < best->oldest_system))
      best = wheel;
  }
  return best;
}

void check(const Release& release, Observations& found) {
  for (const WheelSummary* wheel : release.wheels) {
    const compare::Profile* old = most_portable(release.baseline, *wheel);
    if (!old || most_portable(release.profiles(), *wheel) != wheel ||
        wheel->oldest_system <= old->oldest_system)
      continue;
    found
        .add("it needs version {} of its system, and {} needed {}", dotted(wheel->oldest_system), old->file,
             dotted(old->oldest_system))
        .about(wheel);
  }
}

const Registered registered({
    .id = "release/system-raised",
    .severity = Severity::Error,
    .only_with = Option::Baseline,
    .finds = "With --baseline: tags that ask for a newer glibc, musl or macOS than the previous release's.",
    .why = "Users on older systems stay on the old release without being told.",
    .fix = "build for the earlier system, or waive this and announce it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
