#include "audit/search_paths.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const elf::Object& binary, Observations& found) {
  const auto has_stubs = [](const std::string& entry) { return contains(split(entry, '/'), "stubs"); };
  report_search_path(wheel, binary, has_stubs, found);
}

const Registered registered({
    .id = "rpath/stubs",
    .severity = Severity::Error,
    .finds = "An RPATH or RUNPATH entry leads to a folder of link-time stubs.",
    .why = "If that folder exists, the stub replaces the driver, and no GPU is found.",
    .fix = "pass the folder with -L only",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
