#include "audit/search_paths.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  // rpath/stubs reports the folders of stubs.
  const auto is_absolute = [](const std::string& entry) {
    return entry.starts_with('/') && !contains(split(entry, '/'), "stubs");
  };
  report_search_path(wheel, binary, is_absolute, found);
}

const Registered registered({
    .id = "rpath/absolute",
    .severity = Severity::Error,
    .finds = "An RPATH or RUNPATH entry is an absolute path.",
    .why = "If a user has that folder, other libraries are loaded than those that were tested.",
    .fix = "use $ORIGIN entries; `wheelsmith repair` drops the others",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
