#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

bool is_script_name(std::string_view name) {
  return std::ranges::all_of(name, [](char c) {
    return is_word_character(c) || c == '.' || c == '-' || static_cast<unsigned char>(c) >= 0x80;
  });
}

void check(const Subject& wheel, Observations& found) {
  const auto report = [&](const std::string& what) {
    found.add_at(wheel.facts.dist_info_path("entry_points.txt"), "{} refuses {}", wheel.index.name, what);
  };
  if (!is_utf8(wheel.facts.entry_points)) report("text that is not UTF-8");
  std::set<std::string_view> groups;
  std::set<std::string_view> names;
  std::string_view group;
  for (const std::string_view line : mapped(lines(wheel.facts.entry_points), trim)) {
    if (line.starts_with('[')) {
      group = line;
      names.clear();
      if (!groups.insert(group).second) report(fmt("a second group {}", group));
    }
    // metadata/broken-entry-point reports lines of any other form.
    if (!line.contains('=') || std::string_view("[#;").contains(line[0])) continue;
    const std::string_view name = trim(split_once(line, "=").first);
    if (!names.insert(name).second) report(fmt("a second '{}' in {}", name, group));
    if ((group == "[console_scripts]" || group == "[gui_scripts]") && !is_script_name(name))
      report(fmt("the script name '{}'", name));
  }
}

const Registered registered({
    .id = "index/entry-points-refused",
    .severity = Severity::Error,
    .needs = {Part::Archive},
    .only_with = Option::Index,
    .finds = "The index refuses entry_points.txt, for example for a repeated name.",
    .why = "The upload fails.",
    .fix = "correct the entry points in the project's configuration",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
