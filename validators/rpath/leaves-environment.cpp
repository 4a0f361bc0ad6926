#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  Strings entries = binary.elf->search_path();
  std::erase_if(entries, [&](const std::string& entry) {
    return !elf::is_relative_to_origin(entry) ||
           wheel::stays_installed(entry, wheel::installed_path(binary.path));
  });
  if (!entries.empty())
    found.add("its search path has " + abridged(entries, 3))
        .note_if(wheel.is_unmodified_vendors(binary.path));
}

const Registered registered({
    .id = "rpath/leaves-environment",
    .severity = Severity::Warning,
    .finds = "An $ORIGIN entry that climbs out of the Python environment. In an unmodified library of "
             "NVIDIA's, which may not be edited, it is a note.",
    .why = "It was right in the build tree. Once installed, it leads to whatever lies beside the user's "
           "environment.",
    .fix = "set the path for the installed layout; `wheelsmith repair` drops such entries",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
