#include <strings.h>

#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const auto ignoring_case = [](const wheel::Member* a, const wheel::Member* b) {
    return strcasecmp(a->name.c_str(), b->name.c_str()) < 0;
  };
  auto members = mapped(wheel.facts.members, [](const wheel::Member& member) { return &member; });
  std::ranges::stable_sort(members, ignoring_case);
  const wheel::Member* first = nullptr;
  for (const wheel::Member* member : members) {
    if (!first || ignoring_case(first, member)) first = member;
    if (first->name != member->name && lower(first->name) == lower(member->name))
      found.add_at(member->name, "only letter case tells the name from ").listing({first->name});
  }
}

const Registered registered({
    .id = "archive/case-collision",
    .severity = Severity::Warning,
    .needs = {Part::Archive},
    .finds = "Two members' names differ only by letter case.",
    .why = "On macOS, Windows and some volumes, one replaces the other.",
    .fix = "rename one of them",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
