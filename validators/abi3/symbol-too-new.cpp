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
  Strings newer;
  for (const auto& [symbol, since] : python_imports_of(wheel, member)) {
    if (since && *since > floor) newer.push_back(fmt("{} ({})", symbol, since->text()));
  }
  if (!newer.empty()) found.add("it uses {}, but the wheel installs on {}", abridged(newer), floor.text());
}

const Registered registered({
    .id = "abi3/symbol-too-new",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A binary in an abi3 wheel that uses a symbol which joined the stable ABI after the oldest "
             "Python that its tag and Requires-Python admit.",
    .why = "The wheel installs on that Python, and may fail to import there.",
    .fix = "set Py_LIMITED_API to the tag's version, or raise the tag",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
