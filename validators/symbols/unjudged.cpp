#include "audit/unresolved_symbols.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  std::map<std::string, Strings> libraries;
  for (const SymbolGroup& group : unresolved_symbols(wheel, wheel::UnresolvedSymbol::Kind::Unjudged)) {
    for (const std::string& library : group.sources) add_unique(libraries[group.member], library);
  }
  for (auto& [member, names] : libraries) {
    std::ranges::sort(names);
    found.add_at(member, "the symbols that it may take from {} were not checked", abridged(names));
  }
}

const Registered registered({
    .id = "symbols/unjudged",
    .severity = Severity::Note,
    .needs = {Part::Name, Part::Archive},
    .finds = "Symbols that could not be resolved because a library that may have them was not available: the "
             "GPU driver, one that is left to the host, or a dependency's.",
    .why = "The audit cannot tell whether these files load.",
    .fix = "pass --resolve, or --with for the wheel that has the library",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
