#include "audit/validator.hpp"
#include "wheel/python_source.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::audit::this_check {
namespace {

bool has_part_in(const wheel::Facts& other, const std::string& folder) {
  if (other.member(folder + "__init__.py")) return false;
  return std::ranges::any_of(other.names_starting_with(folder),
                             [](std::string_view name) { return !wheel::module_name(name).empty(); });
}

void check(const Subject& wheel, const wheel::Member& member, Observations& found) {
  // One that extends its own path keeps the namespace open.
  if (!member.python || base_name(member.name) != "__init__.py" || member.python->makes_modules) return;
  for (const wheel::Facts* other : wheel.required_with_extras) {
    if (other == wheel::libraries_among(wheel.dependencies, wheel.facts)) continue;
    if (has_part_in(*other, fmt("{}/", folder_of(member.name))))
      found.add("it closes a namespace in which {} has modules", other->name->project());
  }
}

const Registered registered({
    .id = "archive/closes-namespace",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds = "The wheel has an __init__.py in a dependency's namespace package.",
    .why = "If the two are installed in different places, the dependency's modules cannot be imported.",
    .fix = "remove that __init__.py",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
