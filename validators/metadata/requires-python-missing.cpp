#include "audit/validator.hpp"
#include "pep/specifier.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  const std::string text = wheel.facts.metadata->first("Requires-Python").value_or("");
  const std::string path = wheel.metadata_path();
  if (text.empty()) found.push_back({path, "Requires-Python is not set"});
  if (!pep::Specifiers::parse(text))
    found.push_back({path, fmt("Requires-Python '{}' is not a version specifier", text)});
}

const Registered registered({
    .id = "metadata/requires-python-missing",
    .severity = Severity::Error,
    .needs = {Part::Metadata},
    .finds = "METADATA without a valid Requires-Python.",
    .why = "Resolvers such as uv and Poetry take the release to suit every Python, and lock it for ones that "
           "it has no wheel for.",
    .fix = "set requires-python in pyproject.toml, such as \">=3.10\"",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
