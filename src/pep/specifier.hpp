#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pep/version.hpp"

namespace wheelsmith::pep {

/// PEP 440 version specifiers, such as ">=3.10,!=3.11.*". No clauses at all allow every version.
class Specifiers {
 public:
  /// Empty if the text is not valid.
  static std::optional<Specifiers> parse(std::string_view text);

  /// Pre-releases count like any other version.
  bool allows(const Version& version) const;
  /// Whether any release of a series, such as Python 3.12, is allowed.
  bool allows_any_of(std::uint64_t major, std::uint64_t minor) const;
  /// The versions that the clauses name.
  std::vector<Version> bounds() const { return mapped(clauses_, &Clause::version); }
  /// The same for equal sets of clauses, whatever their order and spacing.
  std::string text() const;

 private:
  struct Clause {
    std::string operation;
    std::string operand;
    Version version;
    bool wildcard = false;

    bool allows(const Version& candidate) const;
  };
  static std::optional<Clause> parse_clause(std::string_view text);

  std::vector<Clause> clauses_;
};

/// In a recipe, a bare "2.0" means that series and "*" any version. Gives the specifiers that say so.
std::string as_range(std::string_view version);

}  // namespace wheelsmith::pep
