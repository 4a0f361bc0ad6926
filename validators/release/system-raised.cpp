#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// Of the wheels that users of `like` could take, the one for the oldest system.
const WheelSummary* most_portable(const std::vector<const WheelSummary*>& wheels, const WheelSummary& like) {
  const WheelSummary* best = nullptr;
  for (const WheelSummary* wheel : wheels) {
    const bool shares_python = std::ranges::any_of(
        like.name->pythons(), [&](pep::Python python) { return wheel->name->serves(python); });
    if (wheel->system == like.system && shares_python &&
        (!best || wheel->oldest_system < best->oldest_system))
      best = wheel;
  }
  return best;
}

void check(const Release& release, Observations& found) {
  for (const WheelSummary* wheel : release.wheels) {
    const WheelSummary* old = most_portable(release.baseline, *wheel);
    if (!old || most_portable(release.wheels, *wheel) != wheel || wheel->oldest_system <= old->oldest_system)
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
