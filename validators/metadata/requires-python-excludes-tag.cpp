#include "audit/validator.hpp"
#include "pep/specifier.hpp"

namespace wheelsmith::audit {
namespace {

constexpr unsigned last_minor = 99;

void check(const Subject& wheel, Observations& found) {
  const std::string text = wheel.facts.metadata->first("Requires-Python").value_or("");
  const auto allowed = pep::Specifiers::parse(text);
  if (!allowed) return;
  for (const std::string& interpreter : wheel.facts.name->interpreters) {
    pep::WheelName one = *wheel.facts.name;
    one.interpreters = {interpreter};
    bool tagged = false;
    bool usable = false;
    for (unsigned minor = 0; minor <= last_minor && !usable; ++minor) {
      if (!one.serves({.minor = minor}) && !one.serves({.minor = minor, .free_threaded = true})) continue;
      tagged = true;
      usable = allowed->allows_any_of(3, minor);
    }
    if (tagged && !usable) {
      found.push_back({wheel.facts.dist_info_path("METADATA"),
                       fmt("Requires-Python is '{}', but the wheel is for {}", text, interpreter)});
    }
  }
}

const Registered registered({
    .id = "metadata/requires-python-excludes-tag",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Metadata},
    .finds = "A Requires-Python that rules out the Python that the wheel is tagged for.",
    .why = "Installers on that Python refuse the wheel, and no other Python can use it.",
    .fix = "widen requires-python, or stop building for this Python",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
