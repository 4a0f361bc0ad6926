#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Release& release, Observations& found) {
  Strings systems;
  for (const WheelSummary* wheel : release.wheels) {
    if (contains(systems, wheel->system)) continue;
    systems.push_back(wheel->system);
    Strings missing;
    for (const pep::Python python : release.options.pythons) {
      if (!release.serves(wheel->system, python)) missing.push_back(python.text());
    }
    if (!missing.empty())
      found.add("the release has no wheel for Python ").listing(missing, " on " + wheel->system).about(wheel);
  }
}

const Registered registered({
    .id = "release/python-missing",
    .severity = Severity::Error,
    .finds = "One of the release's platforms has no wheel for a Python that --python or the recipe names.",
    .why = "Its users get an older release, or a build from source.",
    .fix = "build the missing wheels",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
