#include "audit/validator.hpp"
#include "policy/pythons.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Release& release, Observations& found) {
  const auto known = policy::known_pythons(release.policy.config);
  std::map<std::string, Strings> dropped;
  for (const WheelSummary* old : release.baseline) {
    // An abi3 or pure wheel serves Pythons without end, so there only those that exist today count.
    const auto named = old->name->pythons();
    const bool is_open_ended = named.size() > 2;
    for (const pep::Python python : is_open_ended ? known : named) {
      if (!old->serves(python) || (is_open_ended && python.free_threaded) ||
          release.serves(old->system, python))
        continue;
      add_unique(dropped[old->system], python.text());
    }
  }
  for (const auto& [system, pythons] : dropped) {
    found.add("the baseline has Python {} on {}, and this release does not", join(pythons, ", "), system);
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
