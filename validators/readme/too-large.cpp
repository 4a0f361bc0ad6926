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
    .finds = "A README with far more markup than any real one has.",
    .why = "Parsing it takes hundreds of megabytes, here and on an index, so its links were not looked at.",
    .fix = "link to the long parts",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
