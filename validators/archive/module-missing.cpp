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
    std::string doubt = may_be_installed ? "; a dependency that was not inspected may have it" : "";
    if (reach == Reach::Public) doubt = "; importing the package does not get that far";
    if (reach == Reach::Private) doubt = "; no public module gets that far";
    found.add_at(importer->name, "an import fails, because the wheel lacks ")
        .listing({module}, doubt)
        .warning_if(reach == Reach::Public || may_be_installed)
        .note_if(reach == Reach::Private);
  }
}

const Registered registered({
    .id = "archive/module-missing",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "The wheel always imports one of its own modules, and lacks it. It is a warning if importing "
             "the package or running its commands does not get that far, or if an uninspected dependency may "
             "have the module. It is a note if no public module does.",
    .why = "The import fails with ModuleNotFoundError.",
    .fix = "include the module, or guard the import",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
