#pragma once

#include <string>

#include "base/value.hpp"
#include "sys/path.hpp"

namespace wheelsmith::recipe {

/// Where pip looks for a cell's packages, besides what the user's settings say. Each is an address or an
/// absolute path.
struct Indexes {
  std::string main;  ///< In place of the user's main index; may be empty.
  Strings extra;
  Strings find_links;
  Strings of_frameworks;  ///< Those of `extra` that come from indexes.base.
  std::string rocm;       ///< The only one that is asked for AMD's SDK; may be empty.

  /// From an [indexes] table. Throws an Error with file and line for an address that pip cannot use.
  static Indexes read(const Value& table);

  Strings all() const;
  /// Those that are on this machine.
  Paths folders() const;
  /// Throws Error for a folder that is missing, which pip would pass over in silence.
  Strings pip_options() const;
  /// Changes with the addresses, logins aside, and with the files in the folders. Empty if there are none.
  std::string fingerprint() const;
};

/// Returns an address as it is, and a path as a file: address.
std::string as_address(const std::string& location);

/// As opposed to a path.
inline bool is_address(std::string_view location) { return location.contains("://"); }

}  // namespace wheelsmith::recipe
