#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const wheel::Facts& facts = wheel.facts;
  if (facts.record || facts.dist_info.empty() || facts.is_damaged("RECORD")) return;
  found.add_at(facts.dist_info_path("RECORD"), facts.record.problem);
}

const Registered registered({
    .id = "record/unreadable",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds = "RECORD is missing or malformed.",
    .why = "Installers refuse the wheel, or cannot uninstall it.",
    .fix = "let the build backend or `wheel pack` write RECORD",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
