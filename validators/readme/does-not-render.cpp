#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const Description& readme, Observations& found) {
  for (const std::string& error : readme.markup_errors) found.add("the README does not render: " + error);
  if (found.size() > 1) {
    found.front().message += fmt(" (and {} more)", found.size() - 1);
    found.resize(1);
  }
}

const Registered registered({
    .id = "readme/does-not-render",
    .severity = Severity::Error,
    .finds = "The README has an unknown content type, or reStructuredText that docutils refuses. Faults of "
             "indentation and tables are not found.",
    .why = "PyPI refuses the upload.",
    .fix = "correct the markup; if it is Markdown, set the content type to text/markdown",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
