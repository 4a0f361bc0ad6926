#include "audit/string_abi.hpp"
#include "audit/unresolved_symbols.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// Other checks know why these symbols are undefined.
void drop_explained(const Subject& wheel, SymbolGroup& group) {
  if (wheel.options.runs("manylinux/links-libpython"))
    std::erase_if(group.symbols, [](const std::string& name) { return name.starts_with("PyFPE_"); });
  for (const elf::Link& link : wheel.link_model->links()) {
    if (wheel.member_name(link.from) != group.member || !wheel.options.runs("symbols/string-abi-mismatch"))
      continue;
    const Strings twins = only_for_other_abi(link);
    if (!twins.empty())
      std::erase_if(group.symbols,
                    [&](const std::string& name) { return contains(twins, without_string_abi(name)); });
  }
}

void check(const Subject& wheel, Observations& found) {
  for (SymbolGroup& group : unresolved_symbols(wheel, wheel::UnresolvedSymbol::Kind::Undefined)) {
    drop_explained(wheel, group);
    if (group.symbols.empty()) continue;
    const bool is_underlinked = !group.sources.empty();
    const std::string doubt =
        group.is_certain ? "" : "; the file is optional, or other code may supply the symbols";
    found.add_at(group.member, is_underlinked ? "the code uses " : "nothing defines ")
        .listing(group.names(), is_underlinked ? " without linking " + group.sources.front() + doubt : doubt)
        .with_hint(is_underlinked ? "link with -l" + group.sources.front().substr(3) : "")
        .warning_if(!group.is_certain)
        .stopping_a_release(group.fails_if_loaded);
  }
}

const Registered registered({
    .id = "symbols/undefined",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "Nothing defines a symbol that a file needs. It is a warning for a program, an optional plug-in "
             "or a preloaded library, or if the package uses RTLD_GLOBAL.",
    .why = "Loading fails with 'undefined symbol', even if the function is never called.",
    .fix = "compile the source or link the library that has the symbol",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
