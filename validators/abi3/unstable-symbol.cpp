#include "audit/python_api.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const wheel::Member& member, Observations& found) {
  if (!wheel.facts.name->stable_abi_floor()) return;
  Strings unstable;
  for (const PythonImport& import : python_imports_of(wheel, member)) {
    if (!import.stable_since) unstable.push_back(import.symbol);
  }
  if (!unstable.empty()) found.add("the stable ABI does not have ").listing(unstable);
}

const Registered registered({
    .id = "abi3/unstable-symbol",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "An abi3 binary uses Python's C API outside the stable ABI.",
    .why = "On a later Python, it fails to import or corrupts memory.",
    .fix = "define Py_LIMITED_API, or build a wheel for each Python",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
