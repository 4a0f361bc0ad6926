#include <set>

#include "audit/demangle.hpp"
#include "audit/string_abi.hpp"
#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

/// What `user` needs, and `library` has under another mangled name only.
Strings mismatched(const elf::Summary& user, const elf::Summary& library) {
  std::map<std::string, std::string_view> wanted;
  for (const elf::Symbol& symbol : user.symbols) {
    if (!symbol.defined && symbol.version_index < 2 && symbol.name.starts_with("_Z"))
      wanted.emplace(without_string_abi(symbol.name), symbol.name);
  }
  if (wanted.empty()) return {};
  std::set<std::string> other;
  std::set<std::string> exact;
  for (const elf::Symbol& symbol : library.symbols) {
    if (!symbol.is_exported() || !symbol.name.starts_with("_Z")) continue;
    const auto twin = wanted.find(without_string_abi(symbol.name));
    if (twin != wanted.end()) (twin->second == symbol.name ? exact : other).insert(twin->first);
  }
  std::erase_if(other, [&](const std::string& name) { return exact.contains(name); });
  return {other.begin(), other.end()};
}

void check(const Subject& wheel, Observations& found) {
  for (const elf::Link& link : wheel.links) {
    if (!link.to.elf) continue;
    const StringAbi own = string_abi_of(*link.from.elf);
    if (own != StringAbi::None && own == string_abi_of(*link.to.elf)) continue;
    if (const Strings names = mismatched(*link.from.elf, *link.to.elf); !names.empty()) {
      found.push_back({wheel.member_name(link.from),
                       fmt("{} has {} only for the other string ABI", link.name, abridged(names, 2))});
    }
  }
}

const Registered registered({
    .id = "symbols/string-abi-mismatch",
    .severity = Severity::Error,
    .needs = {Part::Name, Part::Archive},
    .finds = "A binary that needs a C++ function which its library has only for the other string ABI.",
    .why = "The import fails with 'undefined symbol'.",
    .fix = "compile with the same value of _GLIBCXX_USE_CXX11_ABI as the library",
    .check = check,
});

}  // namespace
}  // namespace wheelsmith::audit
