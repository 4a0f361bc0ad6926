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
    .finds = "A copy of a framework's library, such as torch's libc10.so, in a wheel that also requires the "
             "framework.",
    .why = "The process gets two copies with separate state, so operators are registered where the framework "
           "does not look.",
    .fix = "leave the framework's libraries out; `wheelsmith repair` does when the wheel requires it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
