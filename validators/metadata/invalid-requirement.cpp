#include "audit/validator.hpp"
#include "base/error.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const std::string& text : wheel.facts.metadata->all("Requires-Dist")) {
    try {
      pep::Requirement::parse(text);
    } catch (const Error& error) {
      found.push_back({wheel.metadata_path(), fmt("Requires-Dist '{}': {}", text, error.what())});
    }
  }
}

const Registered registered({
    .id = "metadata/invalid-requirement",
    .severity = Severity::Error,
    .needs = {Part::Metadata},
    .finds = "A Requires-Dist that does not follow PEP 508.",
    .why = "pip and uv refuse the wheel.",
    .fix = "correct the requirement",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
