#include "audit/string_abi.hpp"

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

}  // namespace wheelsmith::audit
