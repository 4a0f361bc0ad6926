#pragma once

#include <memory>
#include <vector>

#include "cli/command.hpp"

namespace wheelsmith::cli {

/// The commands for one task, under one heading of the help.
struct CommandGroup {
  std::string title;
  std::vector<std::unique_ptr<Command> (*)()> commands;
};

std::vector<CommandGroup> command_groups();
/// In the order of the help.
std::vector<std::unique_ptr<Command>> all_commands();

/// The first argument that is neither an option nor its value; the count, if there is none.
size_t position_of_command(const Strings& arguments);

}  // namespace wheelsmith::cli
