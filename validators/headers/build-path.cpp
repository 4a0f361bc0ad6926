#include "audit/validator.hpp"
#include "wheel/absolute_paths.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (!member.absolute_paths.empty() && wheel::is_build_description(member.name))
    found.add("it names " + abridged(member.absolute_paths, 3));
}

const Registered registered({
    .id = "headers/build-path",
    .severity = Severity::Warning,
    .finds = "A CMake package file or a pkg-config file that hands out an absolute path.",
    .why = "A project that builds against the wheel looks there, and fails unless its machine is like the "
           "one that built the wheel.",
    .fix = "derive the paths from ${CMAKE_CURRENT_LIST_DIR} or ${pcfiledir}, and name other libraries as "
           "targets",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
