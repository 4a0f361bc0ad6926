#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (!wheel.facts.archive) found.push_back({"", wheel.facts.archive.problem});
}

const Registered registered({
    .id = "archive/unreadable",
    .severity = Severity::Error,
    .finds = "A file that is not a whole zip archive.",
    .why = "No installer can open it.",
    .fix = "build or download the wheel again",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
