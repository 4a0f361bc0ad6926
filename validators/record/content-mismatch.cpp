#include "audit/validator.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  using Kind = wheel::RecordDifference::Kind;
  for (const auto& [kind, path, detail] : wheel::compare_with_record(wheel.facts)) {
    if (kind == Kind::Unhashed) found.add_at(path, detail);
    if (kind == Kind::Changed)
      found.add_at(path, "the content differs from ").listing({"RECORD"}).with_detail(detail);
  }
}

const Registered registered({
    .id = "record/content-mismatch",
    .severity = Severity::Error,
    .needs = {Part::Record},
    .finds = "A member's hash or size differs from RECORD, or RECORD has no strong hash for it.",
    .why = "The file changed after the build, and strict installers refuse it.",
    .fix = "repack the wheel with `wheel pack`",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
