#include "audit/validator.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const wheel::Member& member : wheel.facts.members) {
    if (const std::string hazard = wheel::path_hazard(member.name); !hazard.empty())
      found.push_back({member.name, hazard});
  }
}

const Registered registered({
    .id = "archive/unsafe-path",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds =
        "A member whose path is absolute, climbs with '..', or holds a backslash or a control character.",
    .why = "An installer must either refuse the wheel or write outside the environment.",
    .fix = "name members by relative paths with forward slashes",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
