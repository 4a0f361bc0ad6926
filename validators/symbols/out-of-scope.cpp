#include "audit/unresolved_symbols.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const SymbolGroup& group : unresolved_symbols(wheel, wheel::UnresolvedSymbol::Kind::OutOfScope)) {
    found
        .add_at(group.member, "it takes {} from {}, which it does not link to", group.names(),
                wheel::shown_path(group.sources.front()))
        .warning_if(!group.is_certain);
  }
}

const Registered registered({
    .id = "symbols/out-of-scope",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds =
        "A symbol that only a file which is not loaded together with its user defines. It is a warning if "
        "something may load that file with RTLD_GLOBAL, and nothing if the package's Python code does so.",
    .why =
        "Python loads each module with its own libraries alone, so the import fails with 'undefined symbol'.",
    .fix = "link the file to the library that has the symbol",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
