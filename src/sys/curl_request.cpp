#include "sys/curl_request.hpp"

#include <curl/curl.h>

#include "base/about.hpp"
#include "base/error.hpp"
#include "sys/host.hpp"

namespace wheelsmith::sys {

CurlRequest new_request(const std::string& url) {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  CurlRequest request(initialised == CURLE_OK ? curl_easy_init() : nullptr, curl_easy_cleanup);
  if (!request) fail("cannot start libcurl");
  CURL* curl = request.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, fmt("wheelsmith/{}", tool_version()).c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https,file");
  curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 30L);
  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const std::string file = variable(name); !file.empty())
      curl_easy_setopt(curl, CURLOPT_CAINFO, file.c_str());
  }
  return request;
}

}  // namespace wheelsmith::sys
