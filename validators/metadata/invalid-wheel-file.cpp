#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const pep::Headers& file = *wheel.facts.wheel_file;
  found.in(wheel.facts.dist_info_path("WHEEL"));
  if (const std::string version = file.first("Wheel-Version").value_or(""); !matches("1.[0-9]", version)) {
    found.add("the Wheel-Version is '{}'", version);
  } else if (const std::string root = file.first("Root-Is-Purelib").value_or("");
             lower(root) != "true" && lower(root) != "false") {
    found.add("Root-Is-Purelib is '{}'", root);
  }
}

const Registered registered({
    .id = "metadata/invalid-wheel-file",
    .severity = Severity::Error,
    .needs = {Part::WheelFile},
    .finds = "WHEEL has no valid Wheel-Version or Root-Is-Purelib.",
    .why = "Installers refuse the wheel, or guess where it goes.",
    .fix = "let the build backend write WHEEL",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
