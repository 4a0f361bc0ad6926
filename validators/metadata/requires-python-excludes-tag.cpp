#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const pep::Headers& metadata, Observations& found) {
  const std::string text = metadata.first("Requires-Python").value_or("");
  const auto allowed = pep::Specifiers::parse(text);
  if (!allowed) return;
  for (const std::string& interpreter : wheel.facts.name->interpreters) {
    pep::WheelName one = *wheel.facts.name;
    one.interpreters = {interpreter};
    const auto pythons = one.pythons();
    const auto is_allowed = [&](pep::Python python) { return allowed->allows_any_of(3, python.minor); };
    if (!pythons.empty() && std::ranges::none_of(pythons, is_allowed)) {
      found.add("Requires-Python is '{}', but the wheel is for {}", text, interpreter);
    }
  }
}

const Registered registered({
    .id = "metadata/requires-python-excludes-tag",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Metadata},
    .finds = "Requires-Python rules out the Python that the wheel is tagged for.",
    .why = "No Python can install the wheel.",
    .fix = "widen requires-python, or stop building for this Python",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
