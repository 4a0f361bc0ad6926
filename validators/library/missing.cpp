#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (wheel.view.claimed.empty()) return;
  for (const elf::Link& link : wheel.links) {
    if (link.route != elf::Link::Route::Missing || wheel.site.find_by_name(link.name, link.from)) continue;
    found.push_back(
        {wheel.member_name(link.from), fmt("it needs {}, which is nowhere in the wheel", link.name)});
  }
}

const Registered registered({
    .id = "library/missing",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A needed library that is not in the wheel, and that hosts need not have.",
    .why = "The wheel imports on the build machine and nowhere else.",
    .fix = "bundle it with `wheelsmith repair`, or pass --external if users provide it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
