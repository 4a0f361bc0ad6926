#include <set>

#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

/// As "a.b" for a/b.py, a/b/__init__.py and a/b.abi3.so, and every folder, since any is a namespace package.
std::set<std::string> modules_of(const wheel::Facts& facts) {
  std::set<std::string> modules;
  for (const wheel::Member& member : facts.members) {
    const std::string path = wheel::shown_path(wheel::installed_path(member.name));
    const bool is_module = matches_any({"*.py", "*.pyc", "*.so", "*.pyd"}, path);
    for (std::string_view name = is_module ? split_once(path, ".").first : folder_of(path); !name.empty();
         name = folder_of(name)) {
      modules.insert(replace_all(name, "/", "."));
    }
  }
  return modules;
}

std::string problem_with(std::string_view line, bool is_script, const std::set<std::string>& modules) {
  const auto [name, value] = split_once(line, "=");
  const auto [module_text, object] = split_once(split_once(value, "[").first, ":");
  const std::string module(trim(module_text));
  const auto is_dotted = [](std::string_view text) {
    return std::ranges::all_of(text,
                               [](char c) { return is_word_character(c) || c == '.' || (c & 0x80) != 0; });
  };
  if (trim(name).empty() || module.empty() || !is_dotted(module) || !is_dotted(trim(object)))
    return "it is not 'name = module:object'";
  if (is_script && trim(object).empty()) return "a script needs a function, as in 'module:main'";
  // The module may be a dependency's, but not if this wheel has the package that it would be in.
  const bool in_own_package = modules.contains(fmt("{}.__init__", split_once(module, ".").first));
  return in_own_package && !modules.contains(module) ? fmt("the wheel has no module {}", module) : "";
}

void check(const Subject& wheel, Observations& found) {
  if (wheel.facts.entry_points.empty()) return;
  const std::set<std::string> modules = modules_of(wheel.facts);
  std::string_view group;
  for (std::string_view line : lines(wheel.facts.entry_points)) {
    line = trim(line);
    if (line.starts_with('[')) group = line;
    if (line.empty() || std::string_view("[#;").contains(line[0])) continue;
    const std::string problem =
        group.empty() ? "it is in no [group]"
                      : problem_with(line, group == "[console_scripts]" || group == "[gui_scripts]", modules);
    if (!problem.empty())
      found.push_back({wheel.facts.dist_info_path("entry_points.txt"), fmt("'{}': {}", line, problem)});
  }
}

const Registered registered({
    .id = "metadata/broken-entry-point",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .finds = "An entry point that is not 'name = module:object', a script's without an object, or one whose "
             "module is missing from a package that this wheel ships.",
    .why = "The installation fails, or the command does the first time that it is run.",
    .fix = "correct the entry point, or include the module",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
