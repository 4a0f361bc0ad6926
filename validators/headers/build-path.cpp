#include "audit/validator.hpp"
#include "wheel/absolute_paths.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (!member.absolute_paths.empty() && wheel::is_build_description(member.name))
    found.add("other projects are told to use ").listing(member.absolute_paths);
}

const Registered registered({
    .id = "headers/build-path",
    .severity = Severity::Warning,
    .finds = "A CMake package file or a pkg-config file contains an absolute path.",
    .why = "Projects that build against the wheel fail on other machines.",
    .fix = "derive paths from ${CMAKE_CURRENT_LIST_DIR} or ${pcfiledir}",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
