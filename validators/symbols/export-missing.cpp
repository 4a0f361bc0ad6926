#include "audit/demangle.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const recipe::ExportRule& rule : wheel.options.exports) {
    bool applied = false;
    for (const auto& [path, elf] : wheel.view.binaries) {
      if (!matches(rule.path, path)) continue;
      applied = true;
      Strings missing = rule.required;
      std::erase_if(missing,
                    [&](const std::string& pattern) { return !exports_matching(*elf, {pattern}).empty(); });
      if (!missing.empty()) found.add_at(path, "it does not export " + abridged(missing));
    }
    if (!applied) found.add("no binary matches {}, which the recipe has a rule for", rule.path);
  }
}

const Registered registered({
    .id = "symbols/export-missing",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A symbol that the recipe requires of a library, and that it does not export; or a rule for a "
             "library that is not there.",
    .why = "A feature was left out of the build, or was hidden, and what links to it will fail.",
    .fix = "enable the feature or export the symbol; or change [[audit.exports]]",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
