#include "wheel/private_copies.hpp"

#include "base/scanner.hpp"
#include "base/text.hpp"
#include "wheel/site.hpp"

namespace wheelsmith::wheel {
namespace {

/// Whether the outermost scope of a mangled name is std or one of libstdc++'s own namespaces.
bool is_in_standard_library(std::string_view symbol) {
  Scanner in(symbol);
  if (!in.accept("_Z")) return false;
  // These codes stand for guards, temporaries, local names, nesting and the qualifiers of methods.
  in.take_while([](char c) { return std::string_view("GVRZNKO").contains(c); });
  return in.accept("S") || in.accept("9__gnu_cxx") || in.accept("6__pstl");
}

}  // namespace

std::vector<size_t> symbols_merged_with_original(std::string_view name, const elf::Summary& library,
                                                 const policy::Policy& policy) {
  if (policy::public_name(name) == base_name(name) || library.is_program() || has_init_function(library))
    return {};
  const bool is_runtime = policy.vendors.is(policy::Role::CxxRuntime, name);
  std::vector<size_t> positions;
  for (size_t i = 0; i < library.symbols.size(); ++i) {
    const elf::Symbol& symbol = library.symbols[i];
    if (symbol.is_exported() && symbol.binding == STB_GNU_UNIQUE &&
        (is_runtime || !is_in_standard_library(symbol.name)))
      positions.push_back(i);
  }
  return positions;
}

}  // namespace wheelsmith::wheel
