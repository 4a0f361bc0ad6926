#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  Strings reported;
  for (const std::string& entry : binary.elf->search_path()) {
    if (entry.starts_with('/') || elf::is_relative_to_origin(entry) || contains(reported, entry)) continue;
    reported.push_back(entry);
    found
        .add(entry.empty() ? "its search path has an empty entry"
                           : fmt("its search path has the relative entry '{}'", entry))
        .note_if(wheel.is_unmodified_vendors(binary.path));
    if (entry.contains("RIGIN"))
      found.back().hint =
          "make or a shell has eaten part of $ORIGIN; write '$$ORIGIN' in a makefile, with the quotes";
  }
}

const Registered registered({
    .id = "rpath/working-directory",
    .severity = Severity::Error,
    .finds = "An RPATH or RUNPATH entry that is empty, or relative without starting at $ORIGIN. In an "
             "unmodified library of NVIDIA's, which may not be edited, it is a note.",
    .why = "The loader takes it from the working directory, so whoever can write there can have code run by "
           "the import.",
    .fix = "use $ORIGIN entries; `wheelsmith repair` drops the others",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
