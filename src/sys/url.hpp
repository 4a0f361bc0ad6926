#pragma once

#include <cstdint>
#include <string>

namespace wheelsmith::sys {

/// What an http or https address says of its server.
struct Url {
  std::string origin;  ///< "https://host:443"
  std::string host;
  bool is_secure = false;
  bool has_user = false;

  /// Throws Error if it is no such address.
  static Url parse(const std::string& text);
  bool is_loopback() const;
};

/// The URL without its user, password and query, which may all be secrets.
std::string url_for_display(std::string_view url);

/// For an address that names a folder.
std::string with_final_slash(const std::string& url);
/// Where a link on the page at `base` leads.
std::string resolve_url(const std::string& base, const std::string& link);
/// Escapes all but letters, digits, "-._~" and the characters of `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = "");
std::string percent_decoded(std::string_view text);
/// The path that a file:// address names. Any other text gives itself.
std::string path_in_file_url(std::string_view text);

/// Seconds since 1970 for a header's "Sun, 06 Nov 1994 08:49:37 GMT". Throws Error for anything else.
std::int64_t http_time(const std::string& date);

}  // namespace wheelsmith::sys
