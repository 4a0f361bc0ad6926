#include "sys/curl_request.hpp"

#include <curl/curl.h>

#include "base/about.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/host.hpp"

namespace wheelsmith::sys {

namespace {

/// The file that libcurl was built to use belongs to the build's environment, which may be gone.
void use_hosts_authorities(CURL* curl) {
  for (const char* file : {"/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/certs/ca-certificates.crt"}) {
    if (is_file(file)) curl_easy_setopt(curl, CURLOPT_CAINFO, file);
  }
}

}  // namespace

bool is_retryable_status(long status) {
  return (status >= 500 && status != 501) || status == 408 || status == 429;
}

bool is_retryable_failure(int code) {
  return contains(std::array{CURLE_COULDNT_CONNECT, CURLE_PARTIAL_FILE, CURLE_OPERATION_TIMEDOUT,
                             CURLE_GOT_NOTHING, CURLE_SEND_ERROR, CURLE_SEND_FAIL_REWIND, CURLE_RECV_ERROR,
                             CURLE_HTTP2_STREAM, CURLE_SSL_CONNECT_ERROR, CURLE_COULDNT_RESOLVE_HOST},
                  code);
}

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
  use_hosts_authorities(curl);
  if (const std::string folder = variable("SSL_CERT_DIR"); !folder.empty())
    curl_easy_setopt(curl, CURLOPT_CAPATH, folder.c_str());
  for (const char* name : {"REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const std::string file = variable(name); !file.empty())
      curl_easy_setopt(curl, CURLOPT_CAINFO, file.c_str());
  }
  return request;
}

}  // namespace wheelsmith::sys
