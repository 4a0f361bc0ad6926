#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Release& release, Observations& found) {
  for (const std::string& variant : release.variants_left_behind) {
    found.add("the baseline has {}, and no wheel here follows it",
              variant.empty() ? "a variant without a local version" : variant);
  }
}

const Registered registered({
    .id = "release/variant-dropped",
    .severity = Severity::Warning,
    .only_with = Option::Baseline,
    .finds = "With --baseline: a local version of the previous release, such as +cu126, that no audited "
             "wheel follows.",
    .why = "Its users stay on the old release without being told.",
    .fix = "build that variant, or leave it out of the baseline",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
