#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const MissingInclude& include : wheel.missing_includes) {
    if (!include.is_own) found.add_at(include.includers.front(), include.describe());
  }
}

const Registered registered({
    .id = "headers/sdk-undeclared",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds = "A public header always includes a file that no dependency provides.",
    .why = "Extensions that include the header compile only where that file happens to be installed.",
    .fix = "require the package that has the file, or pass --with or --external",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
