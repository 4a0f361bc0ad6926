#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& sdist, Observations& found) {
  const wheel::Facts& facts = sdist.facts;
  if (facts.dist_info_folders.size() != 1) {
    found.add(facts.members.empty()
                  ? "it is empty"
                  : "it has more than one entry at its top: " + join(facts.dist_info_folders, " and "));
    return;
  }
  const auto folder = pep::WheelName::try_parse_distribution(facts.dist_info + ".tar.gz");
  if (!folder || folder->project() != facts.name->project() || folder->version != facts.name->version)
    found.add_at(facts.dist_info, "this folder is not named for the project and version of the file");
  if (!facts.member(facts.dist_info_path("pyproject.toml")) &&
      !facts.member(facts.dist_info_path("setup.py")))
    found.add_at(facts.dist_info, "it has neither pyproject.toml nor setup.py");
}

const Registered registered({
    .id = "sdist/layout",
    .severity = Severity::Error,
    .needs = {Part::Archive, Part::Name},
    .finds = "A source distribution is not one folder NAME-VERSION with a pyproject.toml or setup.py.",
    .why = "Installers cannot build it, or an index refuses it.",
    .fix = "make it with `wheelsmith sdist`",
    .check = check,
    .judges = Judges::Sdists,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
