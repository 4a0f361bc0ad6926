#include "audit/validator.hpp"
#include "base/limits.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (!wheel.description.is_too_large) return;
  found.push_back({wheel.metadata_path(),
                   fmt("the README has more than {} line breaks and markup characters, so it was not checked",
                       limits::readme_marks)});
}

const Registered registered({
    .id = "readme/too-large",
    .severity = Severity::Error,
    .needs = {Part::Metadata},
    .finds = "A README with far more markup than any real one has.",
    .why = "Parsing it takes hundreds of megabytes, here and on an index, so its links were not looked at.",
    .fix = "link to the long parts",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
