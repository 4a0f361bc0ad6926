#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const auto& [path, elf] : wheel.view.binaries) {
    Strings entries = elf->search_path();
    std::erase_if(entries, [&](const std::string& entry) {
      return !elf::is_relative_to_origin(entry) || wheel::stays_installed(entry, wheel::installed_path(path));
    });
    if (!entries.empty())
      found.push_back({.path = path,
                       .message = "its search path has " + abridged(entries, 3),
                       .severity = note_if(wheel.is_unmodified_vendors(path))});
  }
}

const Registered registered({
    .id = "rpath/leaves-environment",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds = "An $ORIGIN entry that climbs out of the Python environment. In an unmodified library of "
             "NVIDIA's, which may not be edited, it is a note.",
    .why = "It was right in the build tree. Once installed, it leads to whatever lies beside the user's "
           "environment.",
    .fix = "set the path for the installed layout; `wheelsmith repair` drops such entries",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
