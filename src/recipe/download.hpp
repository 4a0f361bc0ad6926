#pragma once

#include <string>

#include "base/value.hpp"

namespace wheelsmith::recipe {

struct Download {
  /// What fetches it. For pip the one address is a requirement, and for apt each is a path on the mirror.
  enum class Client : std::uint8_t { Http, Pip, Apt };

  Strings urls;  ///< Mirrors of one file.
  std::string sha256;
  std::string file_name;
  Client client = Client::Http;

  /// From a table with `sha256`, and the addresses under `key`.
  static Download read(const Value& table, std::string_view key = "url");
  /// From a source's table that has `url`, `sdist` or `debian`.
  static Download of_source(const Value& table);
  bool operator==(const Download&) const = default;
};

}  // namespace wheelsmith::recipe
