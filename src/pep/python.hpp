#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/lists.hpp"

namespace wheelsmith::pep {

/// A CPython 3 ABI.
struct Python {
  unsigned minor = 0;
  bool free_threaded = false;

  /// "3.12", "3.14t", "cp312" or "cp314t"; empty for anything else.
  static std::optional<Python> parse(std::string_view text);

  std::string text() const;             ///< "3.14t"
  std::string version() const;          ///< "3.14"
  std::string interpreter_tag() const;  ///< "cp314"
  std::string abi_tag() const;          ///< "cp314t"

  auto operator<=>(const Python&) const = default;
};

/// Also takes ranges ("3.10-3.14") and comma-separated lists. Sorted, without repeats. Throws Error.
std::vector<Python> parse_pythons(const Strings& texts);

}  // namespace wheelsmith::pep
