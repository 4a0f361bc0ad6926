#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wheelsmith::pep {

/// A line of console_scripts or gui_scripts: "name = module:function [extra]".
struct Command {
  std::string name;
  std::string module;
  std::string function;
  bool needs_an_extra = false;
};

/// From the text of entry_points.txt. It judges nothing: a part that a line lacks is empty.
std::vector<Command> commands_in(std::string_view entry_points);

}  // namespace wheelsmith::pep
