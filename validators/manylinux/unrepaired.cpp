#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (const policy::LinuxTag* tag =
          find_by(wheel.view.claimed, &policy::LinuxTag::libc, policy::LinuxTag::Libc::Any)) {
    found.add("it is tagged " + tag->text());
  }
}

const Registered registered({
    .id = "manylinux/unrepaired",
    .severity = Severity::Warning,
    .needs = {Part::Name},
    .finds = "The wheel has a plain linux tag.",
    .why = "That tag promises nothing, and public indexes refuse it.",
    .fix = "run `wheelsmith repair`",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
