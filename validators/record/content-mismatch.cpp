#include "audit/validator.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  using Kind = wheel::RecordDifference::Kind;
  for (const auto& [kind, path, detail] : wheel::compare_with_record(wheel.facts)) {
    if (kind == Kind::Changed || kind == Kind::Unhashed) found.add_at(path, detail);
  }
}

const Registered registered({
    .id = "record/content-mismatch",
    .severity = Severity::Error,
    .needs = {Part::Record},
    .finds = "A member whose hash or size differs from its row in RECORD, or whose row has no strong hash.",
    .why = "The file changed after the wheel was built. pip and PyPI do not notice, but strict installers "
           "refuse it.",
    .fix = "change files before packing, or repack with `wheel pack` so that RECORD is rewritten",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
