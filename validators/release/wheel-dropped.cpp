#include "audit/validator.hpp"
#include "compare/losses.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Release& release, Observations& found) {
  for (const auto& [system, pythons] :
       compare::lost_pythons(release.baseline, release.profiles(), release.policy)) {
    found.add("the baseline has Python {} on {}, and this release does not",
              join(mapped(pythons, &pep::Python::text), ", "), system);
  }
}

const Registered registered({
    .id = "release/wheel-dropped",
    .severity = Severity::Error,
    .only_with = Option::Baseline,
    .finds = "With --baseline: a Python or a platform that the previous release had a wheel for, and this "
             "one has not.",
    .why = "Its users stay on the old release without being told.",
    .fix = "build the wheel, or waive this and announce it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
