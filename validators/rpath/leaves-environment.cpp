#include "audit/search_paths.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  const auto leaves = [&](const std::string& entry) {
    return elf::is_relative_to_origin(entry) &&
           !wheel::stays_installed(entry, wheel::installed_path(binary.path));
  };
  report_search_path(wheel, binary, leaves, found);
}

const Registered registered({
    .id = "rpath/leaves-environment",
    .severity = Severity::Warning,
    .finds = "An $ORIGIN entry leads out of the Python environment.",
    .why = "The loader searches whatever lies beside the user's environment.",
    .fix = "set the path for the installed layout; `wheelsmith repair` drops such entries",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
