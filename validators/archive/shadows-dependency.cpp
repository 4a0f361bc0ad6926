#include "audit/module_clashes.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const auto& [module, ours, theirs, is_same_path] : find_module_clashes(wheel)) {
    // archive/overwrites-dependency reports files at one path.
    if (ours.wheel != &wheel.facts || is_same_path) continue;
    const Company company = company_of(wheel, *theirs.wheel);
    if (company == Company::Never) continue;
    // A compiled module may be meant to take the place of its Python source.
    const bool is_accelerator = !ours.is_namespace && !theirs.is_namespace &&
                                folder_of(ours.member->name) == folder_of(theirs.member->name) &&
                                (ours.member->python == nullptr) != (theirs.member->python == nullptr);
    found
        .add_at(ours.member->name, "one hides the other, since both this wheel and {} have ",
                theirs.wheel->name->project())
        .listing({module})
        .with_detail(theirs.is_namespace ? "there a namespace package" : "there " + theirs.member->name)
        .warning_if(company != Company::Certain || is_accelerator);
  }
}

const Registered registered({
    .id = "archive/shadows-dependency",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds =
        "The wheel and a dependency have a module, package or namespace of the same name at different paths. "
        "It is a warning unless one wheel requires the other, or if one file is the other's compiled form.",
    .why = "Python finds only one of them, so the other cannot be imported.",
    .fix = "rename the module, or move it into your own package",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
