#include "audit/requirements.hpp"
#include "audit/validator.hpp"
#include "wheel/code_traits.hpp"

namespace wheelsmith::audit::this_check {
namespace {

using OldNumpy = wheel::CodeTraits::OldNumpy;

void check(const Subject& wheel, Observations& found) {
  const auto is_old = [](const wheel::Member& member) {
    return member.code && member.code->old_numpy != OldNumpy::No;
  };
  const auto pythons = wheel::LinuxView::pythons(wheel.facts);
  // NumPy 2 began with Python 3.9.
  if (std::ranges::none_of(wheel.facts.members, is_old) || (!pythons.empty() && pythons.back().minor < 9))
    return;
  const AdmittedReleases admitted(wheel, "numpy");
  if (std::ranges::none_of(admitted.samples(), [](const pep::Version& it) { return it.release[0] == 2; }))
    return;
  for (const wheel::Member& member : wheel.facts.members) {
    if (!is_old(member)) continue;
    found
        .add_at(member.name,
                "it was built for NumPy 1, but the wheel " +
                    (admitted.is_named() ? "requires " + admitted.text() : "sets no limit on numpy"))
        .warning_if(!admitted.is_required() || member.code->old_numpy != OldNumpy::ByHeaders ||
                    wheel.is_optional(member.name));
  }
}

const Registered registered({
    .id = "metadata/numpy-2-admitted",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Metadata, Part::Archive},
    .finds = "A module was built for NumPy 1, but the wheel admits NumPy 2. It is a warning if NumPy is not "
             "required, or is loaded only on first use.",
    .why = "With NumPy 2, the module fails to import or reads arrays wrongly.",
    .fix = "build against NumPy 2, which also serves NumPy 1, or require numpy<2",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
