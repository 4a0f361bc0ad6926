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
      if (!missing.empty()) found.add_at(path, "it does not export ").listing(missing);
    }
    if (!applied) found.add("no binary matches {}, which the recipe has a rule for", rule.path);
  }
}

const Registered registered({
    .id = "symbols/export-missing",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A library, or a symbol that the recipe requires of it, is missing.",
    .why = "Code that links to it will fail.",
    .fix = "enable the feature, export the symbol, or change [[audit.exports]]",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
