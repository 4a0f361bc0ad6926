#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

Strings only_in(const std::set<std::string>& these, const std::set<std::string>& others) {
  Strings extra;
  std::ranges::set_difference(these, others, std::back_inserter(extra));
  return extra;
}

Strings lacking(const WheelSummary& wheel, const WheelSummary& sibling) {
  // A pure wheel beside compiled ones is a fallback.
  if (wheel.system == "any" || (wheel.system != sibling.system && !wheel.extension_modules.empty()))
    return {};
  Strings absent = only_in(sibling.extension_modules, wheel.extension_modules);
  if (wheel.system == sibling.system) append(absent, only_in(sibling.file_kinds, wheel.file_kinds));
  return absent;
}

void check(const Release& release, Observations& found) {
  for (const WheelSummary* wheel : release.wheels) {
    for (const WheelSummary* sibling : release.wheels) {
      const Strings absent = wheel->unpacked_size > 0 ? lacking(*wheel, *sibling) : Strings();
      if (absent.empty()) continue;
      found.add("it lacks {}, which {} has", abridged(absent), sibling->file).about(wheel);
      break;
    }
  }
}

const Registered registered({
    .id = "release/contents-differ",
    .severity = Severity::Warning,
    .needs = {Part::Name, Part::Archive},
    .finds = "The wheel lacks an extension module or a kind of file that another wheel of the release has.",
    .why = "A part of its build may have failed silently.",
    .fix = "compare the two builds' logs",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
