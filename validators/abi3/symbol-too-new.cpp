#include "audit/python_api.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const wheel::Member& member, Observations& found) {
  if (!wheel.facts.name->stable_abi_floor() || (!member.elf && !member.foreign)) return;
  // Requires-Python can rule out the tag's oldest Pythons.
  const auto admitted = wheel::LinuxView::pythons(wheel.facts);
  if (admitted.empty()) return;
  const pep::Python floor = {.minor = admitted.front().minor};
  for (const auto& [symbol, since] : python_imports_of(wheel, member)) {
    if (!since || *since <= floor) continue;
    found.add("the wheel installs on Python {}, whose stable ABI lacks ", floor.text())
        .listing({symbol})
        .with_detail("added in " + since->text());
  }
}

const Registered registered({
    .id = "abi3/symbol-too-new",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "An abi3 binary uses a symbol that joined the stable ABI after the oldest Python that the wheel "
             "admits.",
    .why = "The import can fail on that Python.",
    .fix = "set Py_LIMITED_API to the tag's version, or raise the tag",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
