#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  for (const std::string& entry : binary.elf->search_path()) {
    if (contains(split(entry, '/'), "stubs"))
      found.add("its search path has " + entry).note_if(wheel.is_unmodified_vendors(binary.path));
  }
}

const Registered registered({
    .id = "rpath/stubs",
    .severity = Severity::Error,
    .finds = "An RPATH or RUNPATH entry that leads to a folder of link-time stubs. In an unmodified library "
             "of NVIDIA's, which may not be edited, it is a note.",
    .why = "Where that folder exists, the stub is loaded in place of the driver, and no GPU is found.",
    .fix = "pass the folder with -L only",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
