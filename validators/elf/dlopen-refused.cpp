#include "audit/validator.hpp"
#include "wheel/load_obstacles.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const wheel::LoadScope& scope, Observations& found) {
  if (const std::string obstacle = wheel::dlopen_obstacle(scope, wheel.view.libc()); !obstacle.empty())
    found.add(obstacle)
        .warning_if(wheel.optional_files.contains(scope.root().path))
        .stopping_a_release(!wheel.is_known_plug_in(scope.root().path));
}

const Registered registered({
    .id = "elf/dlopen-refused",
    .severity = Severity::Error,
    .finds =
        "A module or library that was linked with -z nodlopen, or that needs such a library, or a program in "
        "place of a library. It is a warning for an optional plug-in, which `publish` refuses unless it is a "
        "vendor's or in repair.plug_ins.",
    .why = "glibc's dlopen refuses the file, so the import fails.",
    .fix = "link it with -shared, and without -z nodlopen",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
