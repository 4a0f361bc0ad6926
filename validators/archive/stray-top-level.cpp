#include "audit/validator.hpp"
#include "wheel/integrity.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const Strings common = words(
      "benchmark benchmarks bin build data dist doc docs example examples include lib lib64 samples scripts "
      "share src test tests tools utils venv conftest.py setup.py __init__.py");
  Strings reported;
  for (const wheel::Member& member : wheel.facts.members) {
    if (member.is_folder() || !wheel::path_hazard(member.name).empty() ||
        !wheel::lands_in_site_packages(member.name))
      continue;
    const std::string path = wheel::shown_path(wheel::installed_path(member.name));
    const std::string top(split_once(path, "/").first);
    const bool is_loose_file =
        top == path && !matches_any({"*.py", "*.pyi", "*.pth", "*.start", "*.so", "*.pyd"}, top);
    if ((is_loose_file || contains(common, top)) && top != wheel.facts.name->project() &&
        !contains(reported, top)) {
      reported.push_back(top);
      found.add_at(top, "it is installed at the top of site-packages");
    }
  }
}

const Registered registered({
    .id = "archive/stray-top-level",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds =
        "A folder such as tests, or a file that is not a module, is installed at the top of site-packages.",
    .why = "Another wheel with the same mistake overwrites it.",
    .fix = "move it into the package, or list the packages in the build configuration",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
