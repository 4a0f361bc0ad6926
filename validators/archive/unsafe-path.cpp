#include "audit/validator.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (const std::string hazard = wheel::path_hazard(member.name); !hazard.empty()) found.add(hazard);
}

const Registered registered({
    .id = "archive/unsafe-path",
    .severity = Severity::Error,
    .finds = "A member's path is absolute, or contains '..', a backslash or a control character.",
    .why = "An installer must refuse the wheel, or write outside the environment.",
    .fix = "name members by relative paths with forward slashes",
    .check = check,
    .judges = Judges::Both,
    .must_be_fixed = true,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
