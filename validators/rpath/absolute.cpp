#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  Strings entries = binary.elf->search_path();
  // rpath/stubs has more to say about those.
  std::erase_if(entries, [](const std::string& entry) {
    return !entry.starts_with('/') || contains(split(entry, '/'), "stubs");
  });
  if (!entries.empty())
    found.add("its search path has " + abridged(entries)).note_if(wheel.is_unmodified_vendors(binary.path));
}

const Registered registered({
    .id = "rpath/absolute",
    .severity = Severity::Error,
    .finds = "An RPATH or RUNPATH entry with an absolute path. In an unmodified library of NVIDIA's, which "
             "may not be edited, it is a note.",
    .why = "It names a folder of the build machine. Where a user has one like it, or someone can make it, "
           "other libraries are loaded than those that were tested.",
    .fix = "use $ORIGIN entries; `wheelsmith repair` drops the others",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
