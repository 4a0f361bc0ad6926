#include "audit/string_abi.hpp"

#include <map>
#include <ranges>
#include <set>

#include "audit/demangle.hpp"
#include "base/text.hpp"

namespace wheelsmith::audit {

StringAbi string_abi_of(const elf::Summary& binary) {
  StringAbi found = StringAbi::None;
  for (const elf::Symbol& symbol : binary.symbols) {
    if (symbol.name.starts_with("_ZNSt7__cxx1112basic_string") ||
        symbol.name.starts_with("_ZNKSt7__cxx1112basic_string"))
      return StringAbi::New;
    if (!symbol.defined && (symbol.name.starts_with("_ZNSs") || symbol.name.starts_with("_ZNKSs")))
      found = StringAbi::Old;
  }
  return found;
}

std::string without_string_abi(std::string_view symbol) {
  const std::string name =
      replace_all(replace_all(elf::demangled(symbol), "[abi:cxx11]", ""), "std::__cxx11::", "std::");
  const std::string plain = replace_all(
      name, "std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string");
  return replace_all(plain, " >", ">");
}

Strings only_for_other_abi(const elf::Link& link) {
  if (!link.to.elf) return {};
  const elf::Summary& user = *link.from.elf;
  const elf::Summary& library = *link.to.elf;
  if (const StringAbi own = string_abi_of(user); own != StringAbi::None && own == string_abi_of(library))
    return {};
  std::map<std::string, std::string_view> wanted;
  for (const elf::Symbol& symbol : user.symbols) {
    if (!symbol.defined && symbol.version_index < 2 && symbol.name.starts_with("_Z"))
      wanted.emplace(without_string_abi(symbol.name), symbol.name);
  }
  if (wanted.empty()) return {};
  // Demangling is slow, and of two twins one has the new ABI's mark.
  const auto is_marked = [](std::string_view name) { return name.contains("cxx11"); };
  const bool wants_marked = std::ranges::any_of(std::views::values(wanted), is_marked);
  std::set<std::string_view> spelt;
  for (const auto& [plain, mangled] : wanted) spelt.insert(mangled);
  std::set<std::string> other;
  std::set<std::string> exact;
  for (const elf::Symbol& symbol : library.symbols) {
    if (!symbol.is_exported() || !symbol.name.starts_with("_Z")) continue;
    if (!wants_marked && !is_marked(symbol.name) && !spelt.contains(symbol.name)) continue;
    const auto twin = wanted.find(without_string_abi(symbol.name));
    if (twin != wanted.end()) (twin->second == symbol.name ? exact : other).insert(twin->first);
  }
  std::erase_if(other, [&](const std::string& name) { return exact.contains(name); });
  return {other.begin(), other.end()};
}

}  // namespace wheelsmith::audit
