#pragma once

#include <map>
#include <optional>
#include <string>

namespace wheelsmith::sys {

/// What an X.509 certificate claims. Nothing in it has been verified.
struct Certificate {
  std::map<std::string, std::string> texts;  ///< The extensions that hold one UTF8String, by dotted OID.
  std::string email;                         ///< Empty if it names none.

  /// Empty if the bytes are not a certificate in DER.
  static std::optional<Certificate> parse(std::string_view der);
};

}  // namespace wheelsmith::sys
