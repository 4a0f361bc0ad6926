#pragma once

#include <string>

#include "base/value.hpp"

namespace wheelsmith::recipe {

struct Download {
  Strings urls;  ///< Mirrors of one file.
  std::string sha256;
  std::string file_name;
  bool is_sdist = false;  ///< Then its one address is a requirement, for pip.

  /// From a table with `sha256`, and the addresses under `key`.
  static Download read(const Value& table, std::string_view key = "url");
  bool operator==(const Download&) const = default;
};

}  // namespace wheelsmith::recipe
