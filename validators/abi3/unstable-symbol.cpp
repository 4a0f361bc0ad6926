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
  if (!unstable.empty()) found.add("it uses {}, outside the stable ABI", abridged(unstable));
}

const Registered registered({
    .id = "abi3/unstable-symbol",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A binary in an abi3 wheel that uses a part of Python's C API outside the stable ABI.",
    .why = "The wheel installs on every later Python, and there fails to import or corrupts memory.",
    .fix = "compile with Py_LIMITED_API defined, or build a wheel for each Python",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
