#include "cli/catalogue.hpp"

#include "base/text.hpp"

namespace wheelsmith::cli {

std::vector<CommandGroup> command_groups() {
  return {{"Write a recipe",
           {init_command, plan_command, checksums_command, patches_command, import_easyconfig_command,
            import_skips_command}},
          {"Build", {build_command, sdist_command, lock_command, shell_command}},
          {"Check wheels", {audit_command, test_command, inspect_command, explain_command}},
          {"Change wheels", {repair_command, slim_command, split_command, retag_command}},
          {"Release", {publish_command, promote_command, yank_command, prune_command}},
          {"Maintenance", {doctor_command, cache_command, completion_command}}};
}

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  for (const CommandGroup& group : command_groups()) {
    for (const auto make : group.commands) commands.push_back(make());
  }
  return commands;
}

size_t position_of_command(const Strings& arguments) {
  size_t at = 0;
  while (at < arguments.size() && arguments[at].starts_with('-'))
    at += contains(Strings{"-j", "--jobs", "--config-dir"}, arguments[at]) ? 2 : 1;
  return std::min(at, arguments.size());
}

}  // namespace wheelsmith::cli
