#include "audit/validator.hpp"
#include "compare/losses.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Release& release, Observations& found) {
  for (const WheelSummary* wheel : release.wheels) {
    const compare::Profile* old = release.predecessor_of(*wheel);
    if (!old || !wheel->requirements) continue;
    const Strings dropped = compare::lost_gpus(*old, {wheel}, release.policy.gpus);
    if (!dropped.empty())
      found.add("it has no code for {}, unlike {}", join(dropped, ", "), old->file).about(wheel);
  }
}

const Registered registered({
    .id = "release/gpu-dropped",
    .severity = Severity::Error,
    .only_with = Option::Baseline,
    .finds = "With --baseline: a GPU that the previous release had code for, and this one has not.",
    .why = "Users with that GPU upgrade, and their first kernel fails.",
    .fix = "compile for the target, or waive this and announce it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
