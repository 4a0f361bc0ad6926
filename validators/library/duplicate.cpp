#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  std::map<std::string, Strings> copies;
  for (const auto& [path, elf] : wheel.view.binaries) {
    // Extension modules are loaded by path, and often share a SONAME such as _core.so.
    if (elf->soname.starts_with("lib")) copies[policy::public_name(elf->soname)].push_back(path);
    if (!elf->soname.empty() && !elf->soname.starts_with("lib"))
      copies[wheel.facts.member(path)->sha256].push_back(path);
  }
  for (const auto& [key, paths] : copies) {
    if (paths.size() > 1)
      found.add_at(paths[0], "the same library is also in " + abridged({paths.begin() + 1, paths.end()}));
  }
}

const Registered registered({
    .id = "library/duplicate",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds = "Several files are the same library, or have the same SONAME.",
    .why = "Users download each, and a process may load two with separate state.",
    .fix = "ship one file, under the name in its SONAME",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
