#include "audit/validator.hpp"
#include "wheel/absolute_paths.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const wheel::Member& member, Observations& found) {
  if (member.absolute_paths.empty() || wheel::is_build_description(member.name)) return;
  const auto [top, rest] = split_once(member.name, "/");
  const bool is_command = wheel::is_data_folder(top) && rest.starts_with("scripts/");
  const std::string& interpreter = member.absolute_paths->front();
  const bool is_systems = contains(words("/bin /sbin /usr/bin /usr/sbin"), folder_of(interpreter));
  const bool matters = is_command ? !is_systems || base_name(interpreter).starts_with("python")
                                  : !is_systems && member.is_executable() && !member.python;
  if (matters) found.add("its first line names " + interpreter).warning_if(!is_command || is_systems);
}

const Registered registered({
    .id = "archive/build-path-in-script",
    .severity = Severity::Error,
    .finds = "A command's first line names an interpreter of the build machine. It is a warning for the "
             "system's Python, or for a file inside the package.",
    .why = "The command is not found, or runs outside the environment.",
    .fix = "start Python scripts with #!python, and others with #!/usr/bin/env",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
