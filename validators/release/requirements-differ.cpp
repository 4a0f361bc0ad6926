#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

Strings only_in(const Strings& these, const Strings& others) {
  Strings extra = these;
  std::erase_if(extra, [&](const std::string& item) { return contains(others, item); });
  return extra;
}

void check(const Release& release, Observations& found) {
  // The odd ones out are those that differ from the most common requirements.
  const auto agreement = [&](const WheelSummary* wheel) {
    return wheel->requirements
               ? std::ranges::count(release.wheels, wheel->requirements, &WheelSummary::requirements)
               : 0;
  };
  const WheelSummary& usual = **std::ranges::max_element(release.wheels, {}, agreement);
  if (!usual.requirements) return;
  for (const WheelSummary* wheel : release.wheels) {
    if (!wheel->requirements) continue;
    for (const auto& [field, values] : *wheel->requirements) {
      Strings differences;
      const Strings& expected = usual.requirements->at(field);
      if (const Strings more = only_in(values, expected); !more.empty())
        differences.push_back("has " + abridged(more, 3));
      if (const Strings fewer = only_in(expected, values); !fewer.empty())
        differences.push_back("lacks " + abridged(fewer, 3));
      if (!differences.empty())
        found.add("unlike {}, its {} {}", usual.file, field, join(differences, " and ")).about(wheel);
    }
  }
}

const Registered registered({
    .id = "release/requirements-differ",
    .severity = Severity::Error,
    .finds = "Wheels of one version have different Requires-Dist or Requires-Python.",
    .why = "uv and Poetry apply one wheel's metadata to all, so some users get the wrong dependencies.",
    .fix = "give every wheel the same requirements, with markers for the differences",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
