#include "report/manual.hpp"

namespace wheelsmith::report {
namespace {

/// Markdown would take <this> for a tag, and $this$ for a formula.
std::string escaped(std::string_view text) {
  Strings parts = split(text, '`');
  for (size_t i = 0; i < parts.size(); i += 2) {
    for (const char* special : {"<", "$", "*"})
      parts[i] = replace_all(parts[i], special, fmt("\\{}", special));
  }
  return join(parts, "`");
}

}  // namespace

std::string manual_text(const audit::Validator& validator, const Style& style) {
  std::string text = fmt("{} ({})\n", style.bold(validator.id), name_of(validator.severity));
  for (const auto& [heading, body] : {std::pair("What it finds", validator.finds),
                                      {"Why it matters", validator.why},
                                      {"How to fix it", validator.fix}}) {
    text += fmt("\n{}\n{}", style.bold(heading), wrapped(body, "  ", "  ", 80));
  }
  if (validator.judges == audit::Judges::Both) text += "\nIt judges source distributions too.\n";
  return text;
}

std::string checks_text(const Style& style) {
  std::vector<Strings> rows = {{"check", "severity"}};
  for (const audit::Validator& validator : audit::validators())
    rows.push_back({std::string(validator.id), std::string(name_of(validator.severity))});
  return table(rows, style);
}

std::string checks_markdown() {
  std::string text =
      "# Checks\n\n<!-- Made from validators/ by `wheelsmith explain --format markdown`. -->\n\n"
      "An error fails the [audit](auditing.md), and a warning fails it with `--strict`. `wheelsmith explain "
      "CHECK` "
      "prints one entry.\n[Will it load?](loading.md) says what counts as a plug-in. In a library of "
      "NVIDIA's, "
      "which may not be edited, a wrong search path is\nonly a note.\n";
  std::string_view family;
  for (const audit::Validator& validator : audit::validators()) {
    if (const std::string_view own = split_once(validator.id, "/").first; own != std::exchange(family, own))
      text += fmt("\n## {}\n", family);
    const std::string entry = fmt("{} {} Fix: {}.", validator.finds, validator.why, validator.fix);
    text += fmt("\n**`{}`** ({})\n{}", validator.id, name_of(validator.severity),
                wrapped(escaped(entry), "", "", 120));
  }
  return text;
}

}  // namespace wheelsmith::report
