#include "audit/validator.hpp"
#include "pep/name.hpp"
#include "wheel/python_source.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const wheel::Member& member, Observations& found) {
  if (!member.python || member.python->metadata_names.empty()) return;
  const std::string project = wheel.facts.name->project();
  const std::string path = wheel::shown_path(wheel::installed_path(member.name));
  const std::string folder = fs::path(path).parent_path();
  const Strings asked = mapped(*member.python->metadata_names, [&](const std::string& name) {
    return pep::canonical_name(name == "__name__" ? replace_all(folder, "/", ".") : name);
  });
  if (contains(asked, project)) return;
  const auto provided = pep::valid_requirements(wheel.facts.metadata->all("Provides-Dist"));
  const std::string package = pep::canonical_name(split_once(path, "/").first);
  for (const std::string& name : asked) {
    const bool is_old_name = find_by(provided, &pep::Requirement::name, name) ||
                             (name == package && project.starts_with(name + "-"));
    if (is_old_name && !find_by(wheel.requirements, &pep::Requirement::name, name))
      found.add("it asks for the metadata of {}, but this wheel is installed as {}", name, project);
  }
}

const Registered registered({
    .id = "metadata/old-name-in-code",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Metadata},
    .finds = "The code of a renamed wheel, such as frame-cu13, asks for its metadata under the old name.",
    .why = "No project of that name is installed, so the call fails, or the package reports a wrong version.",
    .fix = "ask for the new name, which importlib.metadata.packages_distributions() gives",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
