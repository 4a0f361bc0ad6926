#include <map>

#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

void check(const Release& release, Observations& found) {
  std::map<std::string, Strings> dropped;
  for (const Digest* old : release.baseline) {
    // The first that it serves stands for the rest, as an abi3 or pure wheel serves Pythons without end.
    std::vector<pep::Python> pythons = old->name->pythons();
    if (contains(old->name->abis, "none"))
      std::erase_if(pythons, [&](pep::Python python) { return python.minor < 10; });
    if (!pythons.empty() && !release.serves(old->system, pythons.front()))
      add_unique(dropped[old->system], pythons.front().text());
  }
  for (const auto& [system, pythons] : dropped) {
    found.push_back({"", fmt("the baseline has Python {} on {}, and this release does not",
                             join(pythons, ", "), system)});
  }
}

const Registered registered({
    .id = "release/wheel-dropped",
    .severity = Severity::Error,
    .needs = {Part::Name},
    .only_with = Option::Baseline,
    .finds = "With --baseline: a Python or a platform that the previous release had a wheel for, and this "
             "one has not.",
    .why = "Its users stay on the old release without being told.",
    .fix = "build the wheel, or waive this and announce it",
    .check_release = check,
});

}  // namespace
}  // namespace wheelsmith::audit
