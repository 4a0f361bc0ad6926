#pragma once

#include "audit/subject.hpp"
#include "wheel/link_model.hpp"

namespace wheelsmith::audit {

/// Symbols of one file that fare alike.
struct SymbolGroup {
  std::string member;
  Strings sources;  ///< As in wheel::UnresolvedSymbol.
  bool is_certain = false;
  bool fails_if_loaded = false;  ///< Only its being optional leaves a doubt, and it is the project's own.
  Strings symbols;

  /// "f, ns::g() and 3 more", demangled.
  std::string names() const;
};

/// Without those that will load all the same.
std::vector<SymbolGroup> unresolved_symbols(const Subject& wheel, wheel::UnresolvedSymbol::Kind kind);

}  // namespace wheelsmith::audit
