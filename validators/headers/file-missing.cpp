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
    .finds = "A public header always includes a file of the project that the wheel lacks.",
    .why = "Extensions that include the header do not compile.",
    .fix = "add the file to the package's data, or stop shipping the header",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
