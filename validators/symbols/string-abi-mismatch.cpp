#include "audit/string_abi.hpp"
#include "audit/validator.hpp"
#include "wheel/link_model.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, Observations& found) {
  if (!wheel.link_model) return;
  // Demangling is slow, and a file whose symbols all resolve has no such fault.
  std::set<const elf::Summary*> suspects;
  for (const wheel::UnresolvedSymbol& each : wheel.link_model->unresolved()) {
    if (each.symbol->name.starts_with("_Z")) suspects.insert(each.user.elf);
  }
  // These links also reach a library that a framework's import has loaded, without a search path.
  for (const elf::Link& link : wheel.link_model->links()) {
    if (!suspects.contains(link.from.elf)) continue;
    if (const Strings names = only_for_other_abi(link); !names.empty()) {
      const bool wants_new = std::ranges::any_of(link.from.elf->symbols, [](const elf::Symbol& symbol) {
        return !symbol.defined && symbol.name.contains("cxx11");
      });
      found.add_at(wheel.member_name(link.from), "{} has ", link.name)
          .listing(names, " only for the other string ABI")
          .with_hint(fmt("compile with -D_GLIBCXX_USE_CXX11_ABI={}, as that library was", wants_new ? 0 : 1));
    }
  }
}

const Registered registered({
    .id = "symbols/string-abi-mismatch",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A binary needs a C++ function that its library has only for the other string ABI.",
    .why = "The import fails with 'undefined symbol'.",
    .fix = "compile with the same value of _GLIBCXX_USE_CXX11_ABI as the library",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
