#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (!wheel.facts.name) found.add(wheel.facts.name.problem);
}

const Registered registered({
    .id = "tag/invalid-file-name",
    .severity = Severity::Error,
    .finds = "The file name is not NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl.",
    .why = "Installers refuse the wheel.",
    .fix = "give the file back the name that it was built with",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
