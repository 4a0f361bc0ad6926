#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const auto& [path, elf] : wheel.view.binaries) {
    for (const std::string& entry : elf->search_path()) {
      if (contains(split(entry, '/'), "stubs"))
        found.push_back({.path = path,
                         .message = "its search path has " + entry,
                         .severity = note_if(wheel.is_unmodified_vendors(path))});
    }
  }
}

const Registered registered({
    .id = "rpath/stubs",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "An RPATH or RUNPATH entry that leads to a folder of link-time stubs. In an unmodified library "
             "of NVIDIA's, which may not be edited, it is a note.",
    .why = "Where that folder exists, the stub is loaded in place of the driver, and no GPU is found.",
    .fix = "pass the folder with -L only",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
