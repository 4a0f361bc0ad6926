#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const pep::Headers& metadata, Observations& found) {
  const std::string text = metadata.first("Requires-Python").value_or("");
  if (text.empty()) found.add("Requires-Python is not set");
  if (!pep::Specifiers::parse(text)) found.add("Requires-Python '{}' is not a version specifier", text);
}

const Registered registered({
    .id = "metadata/requires-python-missing",
    .severity = Severity::Error,
    .finds = "METADATA has no valid Requires-Python.",
    .why = "uv and Poetry lock the release for Pythons that it has no wheel for.",
    .fix = "set requires-python in pyproject.toml, such as \">=3.10\"",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
