#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

using Markup = Description::Markup;

/// Counts the lines that only one of the two markups would have.
Markup looks_like(std::string_view text) {
  int markdown = 0;
  int restructured = 0;
  for (const std::string_view line : lines(text)) {
    if (line.starts_with("# ") || line.starts_with("## ") || line.starts_with("```") || line.contains("]("))
      ++markdown;
    if ((line.starts_with(".. ") && line.contains(':')) || line.contains(">`_")) ++restructured;
  }
  if (markdown > 0 && markdown > 3 * restructured) return Markup::Markdown;
  return restructured > 3 * markdown ? Markup::ReStructuredText : Markup::Plain;
}

void check(const Subject& wheel, const Description& readme, Observations& found) {
  if (trim(readme.text).empty() || trim(readme.text) == "UNKNOWN") return;
  const auto declared = wheel.facts.metadata->first("Description-Content-Type");
  const Markup actual = looks_like(readme.text);
  const std::string hint =
      actual == Markup::Plain
          ? ""
          : fmt("set the content type to {}", actual == Markup::Markdown ? "text/markdown" : "text/x-rst");
  if (!declared) {
    if (actual != Markup::Markdown) return;
    found.add("the README has no Description-Content-Type").with_hint(hint);
  } else if (actual != Markup::Plain && actual != readme.markup) {
    found
        .add("the README is declared as {}, but looks like {}", *declared,
             actual == Markup::Markdown ? "Markdown" : "reStructuredText")
        .with_hint(hint);
  }
}

const Registered registered({
    .id = "readme/wrong-content-type",
    .severity = Severity::Warning,
    .finds = "The README looks like another markup than its content type says.",
    .why = "The project's page shows raw markup.",
    .fix = "name the README's file in pyproject.toml, so that the backend sets the type",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
