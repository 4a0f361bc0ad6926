#include "audit/requirements.hpp"
#include "audit/validator.hpp"
#include "pep/name.hpp"
#include "wheel/import_graph.hpp"

namespace wheelsmith::audit::this_check {
namespace {

using Reach = wheel::ImportGraph::Reach;

void check(const Subject& wheel, Observations& found) {
  const auto uninspected = uninspected_requirements(wheel);
  for (const auto& [importer, module, reach] : wheel.imports->missing()) {
    // Parts of one project sometimes install into one package.
    const std::string package = pep::canonical_name(split_once(module, ".").first);
    const bool may_be_installed = std::ranges::any_of(
        uninspected, [&](const pep::Requirement* it) { return it->name.starts_with(package); });
    found.add_at(importer->name, "it imports {}, which is not in the wheel", module)
        .warning_if(reach == Reach::Public || may_be_installed)
        .note_if(reach == Reach::Private);
  }
}

const Registered registered({
    .id = "archive/module-missing",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds =
        "A module of the wheel's own packages that is imported unconditionally, and that is neither in "
        "the wheel nor in a dependency that was given. It is a warning if neither importing the package nor "
        "one of its commands gets there, or if a dependency of a similar name was not inspected. It is "
        "a note if only a private module or a backend gets there.",
    .why = "The import fails with ModuleNotFoundError. Usually the list of packages forgot a folder, or an "
           "extension was not built.",
    .fix = "include the module, or guard the import",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
