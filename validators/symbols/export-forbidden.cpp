#include "audit/demangle.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const recipe::ExportRule& rule : wheel.options.exports) {
    for (const auto& [path, elf] : wheel.view.binaries) {
      const Strings exported = matches(rule.path, path) ? exports_matching(*elf, rule.forbidden) : Strings();
      if (!exported.empty())
        found.add_at(path, "the recipe forbids the export of ").listing(mapped(exported, elf::demangled));
    }
  }
}

const Registered registered({
    .id = "symbols/export-forbidden",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A library exports a symbol that the recipe forbids.",
    .why = "It can clash with another copy of the same code in the process.",
    .fix = "hide it with a version script or -Wl,--exclude-libs",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
