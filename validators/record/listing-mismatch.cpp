#include "audit/validator.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  using Kind = wheel::RecordDifference::Kind;
  for (const auto& [kind, path, detail] : wheel::compare_with_record(wheel.facts)) {
    // metadata/unreadable reports those two.
    const bool is_essential = path == wheel.metadata_path() || path == wheel.facts.dist_info_path("WHEEL");
    if (kind == Kind::Unlisted || (kind == Kind::Absent && !is_essential)) found.add_at(path, detail);
  }
}

const Registered registered({
    .id = "record/listing-mismatch",
    .severity = Severity::Error,
    .needs = {Part::Record},
    .finds = "RECORD omits a member, or lists a file that is not there.",
    .why = "The wheel changed after the build.",
    .fix = "repack the wheel with `wheel pack`",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
