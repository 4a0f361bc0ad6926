#include "audit/validator.hpp"
#include "base/limits.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const Description& readme, Observations& found) {
  if (!readme.is_too_large) return;
  found.add("the README has more than {} line breaks and markup characters, so it was not checked",
            limits::readme_marks);
}

const Registered registered({
    .id = "readme/too-large",
    .severity = Severity::Error,
    .finds = "The README has too much markup to be parsed.",
    .why = "Its links were not checked, and an index may fail on it too.",
    .fix = "move the long parts elsewhere, and link to them",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
