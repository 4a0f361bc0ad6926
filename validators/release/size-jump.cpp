#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Release& release, Observations& found) {
  constexpr double least_change = 100'000;
  for (const WheelSummary* wheel : release.wheels) {
    const compare::Profile* old = release.predecessor_of(*wheel);
    if (!old) continue;
    const auto before = static_cast<double>(old->size);
    const double change = static_cast<double>(wheel->size) - before;
    if (std::abs(change) < least_change || (change < before / 4 && change > -before / 3)) continue;
    found.add("it is {}, and {} was {}", human_size(wheel->size), old->file, human_size(old->size))
        .about(wheel);
  }
}

const Registered registered({
    .id = "release/size-jump",
    .severity = Severity::Warning,
    .only_with = Option::Baseline,
    .finds = "With --baseline: a wheel that is a quarter larger or a third smaller than before, by 100 kB or "
             "more.",
    .why = "Something was bundled or left out by accident: debug information, a second runtime, a set of "
           "kernels.",
    .fix = "compare the two with `wheelsmith diff`",
    .check = check,
    .must_be_fixed = true,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
