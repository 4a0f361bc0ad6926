#include "sys/curl_request.hpp"

#include <curl/curl.h>

#include <list>

#include "base/about.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"
#include "sys/host.hpp"
#include "sys/interrupt.hpp"

namespace wheelsmith::sys {

namespace {

/// The file that libcurl was built to use belongs to the build's environment, which may be gone.
void use_hosts_authorities(CURL* curl) {
  for (const char* file : {"/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/certs/ca-certificates.crt"}) {
    if (is_file(file)) curl_easy_setopt(curl, CURLOPT_CAINFO, file);
  }
}

size_t call_handler(char* data, size_t size, size_t count, void* handler) {
  return (*static_cast<CurlHandlers::Handler*>(handler))({data, size * count});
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

int perform(const CurlRequest& request, const CurlHandlers& handlers) {
  CURL* curl = request.get();
  std::exception_ptr failure;  // Exceptions must not cross libcurl.
  std::list<CurlHandlers::Handler> guarded;
  const auto install = [&](const CurlHandlers::Handler& handler, CURLoption function, CURLoption data,
                           size_t on_failure) {
    if (!handler) return;
    guarded.emplace_back([&failure, &handler, on_failure](std::span<char> bytes) {
      try {
        throw_if_interrupted();
        return handler(bytes);
      } catch (...) {
        failure = std::current_exception();
        return on_failure;
      }
    });
    curl_easy_setopt(curl, function, call_handler);
    curl_easy_setopt(curl, data, &guarded.back());
  };
  install(handlers.take_header, CURLOPT_HEADERFUNCTION, CURLOPT_HEADERDATA, CURL_WRITEFUNC_ERROR);
  install(handlers.take_body, CURLOPT_WRITEFUNCTION, CURLOPT_WRITEDATA, CURL_WRITEFUNC_ERROR);
  install(handlers.give_body, CURLOPT_READFUNCTION, CURLOPT_READDATA, CURL_READFUNC_ABORT);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(
      curl, CURLOPT_XFERINFOFUNCTION,
      +[](void*, curl_off_t, curl_off_t, curl_off_t, curl_off_t) { return interrupting_signal(); });
  const CURLcode code = curl_easy_perform(curl);
  throw_if_interrupted();
  if (failure) std::rethrow_exception(failure);
  return code;
}

}  // namespace wheelsmith::sys
