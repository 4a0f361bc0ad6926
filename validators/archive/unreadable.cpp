#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (!wheel.facts.archive) found.add(wheel.facts.archive.problem);
}

const Registered registered({
    .id = "archive/unreadable",
    .severity = Severity::Error,
    .finds = "The file is not a whole zip archive, or exceeds one of wheelsmith's limits.",
    .why = "It cannot be installed safely.",
    .fix = "build or download the wheel again, or make it smaller",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
