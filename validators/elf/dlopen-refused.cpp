#include "audit/validator.hpp"
#include "wheel/load_obstacles.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const wheel::LoadScope& scope, Observations& found) {
  if (wheel.is_preloaded(scope)) return;
  if (const std::string obstacle = wheel::dlopen_obstacle(scope, wheel.view.libc()); !obstacle.empty())
    found.add(obstacle)
        .warning_if(wheel.optional_files.contains(scope.root().path))
        .stopping_a_release(!wheel.is_known_plug_in(scope.root().path));
}

const Registered registered({
    .id = "elf/dlopen-refused",
    .severity = Severity::Error,
    .finds = "A library is really a program, or it or one that it needs was linked with -z nodlopen. It is a "
             "warning for an optional plug-in.",
    .why = "dlopen refuses the file, so the import fails.",
    .fix = "link it with -shared, and without -z nodlopen",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
