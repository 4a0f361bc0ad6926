#include "audit/validator.hpp"
#include "pep/name.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// As "a.b" for a/b.py and a/b.abi3.so, and every folder, since any is a namespace package.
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

class Reader {
 public:
  explicit Reader(const Subject& wheel)
      : modules_(modules_of(wheel.facts)),
        has_dependencies_(wheel.facts.metadata->first("Requires-Dist").has_value()) {}

  std::string problem_with(std::string_view line) {
    if (without_bom(line) != line) {
      group_ = without_bom(line);
      return "the file starts with a byte order mark";
    }
    if (line.starts_with('[')) {
      group_ = line;
      return line.ends_with(']') ? "" : "the group's name is never closed";
    }
    if (group_.empty()) return "it is in no [group]";
    const auto [name, value] = split_once(line, "=");
    const auto [module, object] = split_once(split_once(value, "[").first, ":");
    const bool has_object = !trim(object).empty();
    if (trim(name).empty() || !pep::is_dotted_identifier(trim(module)) ||
        (has_object && !pep::is_dotted_identifier(trim(object)))) {
      return "it is not 'name = module:object'";
    }
    const bool is_script = group_ == "[console_scripts]" || group_ == "[gui_scripts]";
    if (is_script && !has_object) return "a script needs a function, as in 'module:main'";
    if (is_script && name.find_first_of("/\\") != std::string_view::npos)
      return "a script's name cannot hold a folder";
    if (is_script && !scripts_.emplace(trim(name)).second) return "there is a script of that name already";
    return is_missing(std::string(trim(module)), is_script) ? fmt("the wheel has no module {}", trim(module))
                                                            : "";
  }

 private:
  /// A module may be a dependency's, but not if this wheel has the package that it would be in.
  bool is_missing(const std::string& module, bool is_script) const {
    const bool must_be_here = modules_.contains(fmt("{}.__init__", split_once(module, ".").first)) ||
                              (is_script && !has_dependencies_);
    return must_be_here && !modules_.contains(module);
  }

  std::set<std::string> modules_;
  bool has_dependencies_;
  std::string_view group_;
  std::set<std::string> scripts_;
};

void check(const Subject& wheel, Observations& found) {
  if (wheel.facts.entry_points.empty()) return;
  Reader reader(wheel);
  for (const std::string_view line : mapped(lines(wheel.facts.entry_points), trim)) {
    const std::string problem =
        line.empty() || line[0] == '#' || line[0] == ';' ? "" : reader.problem_with(line);
    if (!problem.empty())
      found.add_at(wheel.facts.dist_info_path("entry_points.txt"), "'{}': {}", line, problem);
  }
}

const Registered registered({
    .id = "metadata/broken-entry-point",
    .severity = Severity::Error,
    .needs = {Part::Metadata},
    .finds = "An entry point is malformed, is named twice, or names a module that does not exist.",
    .why = "The installation or the command fails.",
    .fix = "correct the entry point, or include the module",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
