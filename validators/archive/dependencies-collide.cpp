#include "audit/module_clashes.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const auto is_direct = [&](const wheel::Facts* other) {
    return contains(wheel.required, other) &&
           find_by(wheel.requirements, &pep::Requirement::name, other->name->project()) != nullptr;
  };
  for (const ModuleClash& clash : find_module_clashes(wheel)) {
    const wheel::Facts* one = clash.first.wheel;
    const wheel::Facts* other = clash.second.wheel;
    // Two extras are often alternatives, of which users install one.
    if (!contains(wheel.required_with_extras, one) || !contains(wheel.required_with_extras, other) ||
        (!contains(wheel.required, one) && !contains(wheel.required, other)))
      continue;
    const auto [first, second] = std::minmax({one->name->project(), other->name->project()});
    found.add_at(wheel.metadata_path(), "the wheel brings in {} and {}, which both install ", first, second)
        .listing({clash.name})
        .warning_if(!is_direct(one) || !is_direct(other));
  }
}

const Registered registered({
    .id = "archive/dependencies-collide",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive, Part::Metadata},
    .finds = "Two dependencies install different files as the same module or library. It is a warning unless "
             "the wheel requires both directly.",
    .why = "One of the two gets the other's code.",
    .fix = "require only one of them",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
