#include "pep/entry_points.hpp"

#include "base/text.hpp"

namespace wheelsmith::pep {

std::vector<Command> commands_in(std::string_view entry_points) {
  std::vector<Command> commands;
  bool is_script = false;
  for (const std::string_view line : mapped(lines(entry_points), trim)) {
    if (line.starts_with('[')) is_script = line == "[console_scripts]" || line == "[gui_scripts]";
    if (!is_script || !line.contains('=') || line.starts_with('#') || line.starts_with(';')) continue;
    const auto [name, target] = split_once(line, "=");
    const auto [module, function] = split_once(split_once(target, "[").first, ":");
    commands.push_back({.name = std::string(trim(name)),
                        .module = std::string(trim(module)),
                        .function = std::string(trim(function)),
                        .needs_an_extra = target.contains('[')});
  }
  return commands;
}

}  // namespace wheelsmith::pep
