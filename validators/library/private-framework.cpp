#include "audit/requirements.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  const policy::Runtime* runtime = wheel.policy.vendors.runtime_of(binary.path);
  if (!runtime || runtime->framework_module.empty() || !wheel.is_vendors(*wheel.facts.member(binary.path)))
    return;
  if (AdmittedReleases(wheel, runtime->wheels.at(0).package).is_required())
    found.add("it is a private copy of a library of {}, which the wheel requires", runtime->name);
}

const Registered registered({
    .id = "library/private-framework",
    .severity = Severity::Error,
    .finds = "The wheel requires a framework, and also has a copy of one of its libraries.",
    .why = "Operators are registered in the copy, where the framework does not look.",
    .fix = "leave the framework's libraries out, as `wheelsmith repair` does",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
