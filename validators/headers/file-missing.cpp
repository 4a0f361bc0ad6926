#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const MissingInclude& include : wheel.missing_includes) {
    if (include.is_own) found.add_at(include.includers.front(), include.describe());
  }
}

const Registered registered({
    .id = "headers/file-missing",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds = "A public header that always includes one of the project's own files, which was left out of "
             "the wheel. A header is public in an include folder or in a package with get_include, unless it "
             "is a test's or a vendored project's.",
    .why = "Extensions that include it do not compile.",
    .fix = "add the file to the package's data, or stop shipping the header",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
