#include "audit/validator.hpp"
#include "base/error.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const pep::Headers& metadata, Observations& found) {
  for (const std::string& text : metadata.all("Requires-Dist")) {
    try {
      pep::Requirement::parse(text);
    } catch (const Error& error) {
      found.add("Requires-Dist '{}': {}", text, error.what());
    }
  }
}

const Registered registered({
    .id = "metadata/invalid-requirement",
    .severity = Severity::Error,
    .finds = "A Requires-Dist does not follow PEP 508.",
    .why = "pip and uv refuse the wheel.",
    .fix = "correct the requirement",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
