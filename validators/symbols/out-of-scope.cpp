#include "audit/unresolved_symbols.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const SymbolGroup& group : unresolved_symbols(wheel, wheel::UnresolvedSymbol::Kind::OutOfScope)) {
    found
        .add_at(group.member, "{} is not linked, but only it defines ",
                wheel::shown_path(group.sources.front()))
        .listing(group.names())
        .warning_if(!group.is_certain);
  }
}

const Registered registered({
    .id = "symbols/out-of-scope",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A file uses a symbol of a library that is not loaded with it. It is a warning if something may "
             "load that library with RTLD_GLOBAL.",
    .why = "The import fails with 'undefined symbol'.",
    .fix = "link the file to the library that has the symbol",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
