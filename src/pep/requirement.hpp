#pragma once

#include <string>
#include <string_view>

#include "pep/marker.hpp"
#include "pep/specifier.hpp"

namespace wheelsmith::pep {

/// A PEP 508 requirement.
struct Requirement {
  std::string name;  ///< Canonical, as are the extras.
  Strings extras;
  Specifiers versions;
  std::string url;
  std::string marker;

  /// Throws an Error that says what was expected where.
  static Requirement parse(std::string_view text);

  /// False only if the marker cannot hold, whatever the variables that `values` leaves out.
  bool may_apply(const MarkerValues& values) const;
  /// The same for requirements that differ only in spelling.
  std::string text() const;
};

/// Leaves out those that do not parse.
std::vector<Requirement> valid_requirements(const Strings& texts);

}  // namespace wheelsmith::pep
