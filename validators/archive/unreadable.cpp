#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (!wheel.facts.archive) found.add(wheel.facts.archive.problem);
}

const Registered registered({
    .id = "archive/unreadable",
    .severity = Severity::Error,
    .finds = "A file that is not a whole zip archive, or that is over one of wheelsmith's limits.",
    .why = "No installer can open it, or none should.",
    .fix = "build or download the wheel again; if it is over a limit, make it smaller or split it",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
