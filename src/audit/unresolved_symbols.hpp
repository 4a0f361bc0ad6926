#pragma once

#include "audit/subject.hpp"
#include "wheel/link_model.hpp"

namespace wheelsmith::audit {

/// The unresolved symbols of one file that have the same cause and the same consequence.
struct SymbolGroup {
  std::string member;
  Strings sources;  ///< As in wheel::UnresolvedSymbol.
  bool is_certain = false;
  /// Whether the file is the project's own, and surely fails if it is ever loaded.
  bool fails_if_loaded = false;
  Strings symbols;

  /// Returns the symbols demangled.
  Strings names() const;
};

/// Returns the unresolved symbols of one kind, except those that something else supplies.
std::vector<SymbolGroup> unresolved_symbols(const Subject& wheel, wheel::UnresolvedSymbol::Kind kind);

}  // namespace wheelsmith::audit
