#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const std::string& reason : wheel.unresolved_requirements) found.add_at(wheel.metadata_path(), reason);
}

const Registered registered({
    .id = "metadata/unresolved-requirement",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Metadata},
    .finds = "--resolve found no suitable wheel for a requirement.",
    .why = "Installing the wheel needs a source build, or fails.",
    .fix = "correct the requirement, or tell pip about the index that has it",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
