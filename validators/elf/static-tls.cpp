#include "audit/validator.hpp"
#include "wheel/load_obstacles.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const wheel::LoadScope& scope, Observations& found) {
  const std::string obstacle = wheel::static_tls_obstacle(scope, wheel.view.libc());
  if (!obstacle.empty() && !wheel.is_preloaded(scope))
    found.add(obstacle).warning_if(wheel.optional_files.contains(scope.root().path));
}

const Registered registered({
    .id = "elf/static-tls",
    .severity = Severity::Error,
    .finds = "A file and its libraries need more initial-exec thread-local storage than dlopen has: about "
             "1,700 bytes with glibc, and none with musl. It is a warning for an optional plug-in. A library "
             "for LD_PRELOAD does not count.",
    .why = "The import fails with 'cannot allocate memory in static TLS block'.",
    .fix = "compile with -ftls-model=global-dynamic; for jemalloc, configure with --disable-initial-exec-tls",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
