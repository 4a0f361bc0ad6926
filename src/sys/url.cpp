#include "sys/url.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wheelsmith::sys {
namespace {

/// By the parser that will make the request, so that the two cannot disagree about the host.
class Parsed {
 public:
  void go_to(const std::string& text) {
    if (curl_url_set(url_.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK)
      fail("{} is not a valid address", url_for_display(text));
  }

  std::string part(CURLUPart which) const {
    char* text = nullptr;
    const bool found =
        curl_url_get(url_.get(), which, &text, which == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0) == CURLUE_OK;
    const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
    return found ? text : "";
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url_{curl_url(), curl_url_cleanup};
};

}  // namespace

Url Url::parse(const std::string& text) {
  Parsed url;
  url.go_to(text);
  const std::string scheme = url.part(CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https")
    fail("{} is not an http or https address", url_for_display(text));
  const std::string host = lower(url.part(CURLUPART_HOST));
  return {.origin = fmt("{}://{}:{}", scheme, host, url.part(CURLUPART_PORT)),
          .host = host,
          .is_secure = scheme == "https",
          .has_user = !url.part(CURLUPART_USER).empty() || !url.part(CURLUPART_PASSWORD).empty()};
}

bool Url::is_loopback() const {
  in_addr address = {};
  // libcurl answers for the names below localhost by itself, and asks no resolver.
  return host == "localhost" || host.ends_with(".localhost") || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && host.starts_with("127."));
}

std::string with_final_slash(const std::string& url) { return url.ends_with('/') ? url : url + "/"; }

std::string resolve_url(const std::string& base, const std::string& link) {
  Parsed url;
  url.go_to(base);
  url.go_to(link);
  return url.part(CURLUPART_URL);
}

std::string url_for_display(std::string_view url) {
  const auto [scheme, rest] = split_once(split_once(url, "?").first, "://");
  if (rest.empty()) return std::string(scheme);
  return fmt("{}://{}", scheme, rest.substr(split_once(rest, "/").first.rfind('@') + 1));
}

std::int64_t http_time(const std::string& date) {
  const std::int64_t time = curl_getdate(date.c_str(), nullptr);
  if (time < 0) fail("the server gave '{}' as a date", date);
  return time;
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string result;
  for (const char c : text) {
    const bool is_plain = is_word_character(c) || std::string_view("-.~").contains(c) || kept.contains(c);
    result += is_plain ? std::string(1, c) : fmt("%{:02X}", static_cast<unsigned char>(c));
  }
  return result;
}

std::string path_in_file_url(std::string_view text) {
  if (!text.starts_with("file://")) return std::string(text);
  return percent_decoded(
      split_once(text, text.starts_with("file://localhost/") ? "localhost" : "://").second);
}

std::string percent_decoded(std::string_view text) {
  int length = 0;
  const std::unique_ptr<char, decltype(&curl_free)> decoded(
      curl_easy_unescape(nullptr, std::string(text).c_str(), static_cast<int>(text.size()), &length),
      curl_free);
  return {decoded.get(), static_cast<size_t>(length)};
}

}  // namespace wheelsmith::sys
