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
    .finds = "A public header that always includes a file of some SDK or library that no declared "
             "dependency provides.",
    .why = "Extensions that include it compile only where that SDK happens to be installed.",
    .fix = "depend on the package that has it; or pass --with for that package, or --external if users "
           "provide it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
