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
    found.add_at(member, "the audit could not check the symbols that come from ").listing(names);
  }
}

const Registered registered({
    .id = "symbols/unjudged",
    .severity = Severity::Note,
    .needs = {Part::Name, Part::Archive},
    .finds = "Some symbols may come from a library that the audit could not read, such as the GPU driver.",
    .why = "The audit cannot tell whether these files load.",
    .fix = "pass --resolve, or --with for the wheel that has the library",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
