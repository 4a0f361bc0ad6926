#include "sys/http_request.hpp"

#include <curl/curl.h>

#include <array>
#include <boost/scope/scope_exit.hpp>

#include "base/error.hpp"
#include "base/scanner.hpp"
#include "sys/curl_request.hpp"
#include "sys/hash.hpp"
#include "sys/host.hpp"
#include "sys/interrupt.hpp"
#include "sys/url.hpp"

namespace wheelsmith::sys {
namespace {

constexpr int most_attempts = 5;
constexpr int fewer_attempts = 2;
constexpr size_t largest_page = 256 * mebibyte;

bool has_credentials(const HttpRequest& request) {
  return !request.password.empty() || !request.secrets.empty();
}

bool has_proxy_elsewhere() {
  return std::ranges::any_of(std::array{"http_proxy", "all_proxy", "ALL_PROXY"}, [](const char* name) {
    const std::string proxy = variable(name);
    return !proxy.empty() &&
           !Url::parse(fmt("http://{}", proxy.contains("://") ? split_once(proxy, "://").second : proxy))
                .is_loopback();
  });
}

void configure(CURL* curl, const HttpRequest& request) {
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(curl, option, value); };
  set(CURLOPT_FOLLOWLOCATION, 0L);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  // A server may take minutes to check a large wheel, or to join its parts.
  set(CURLOPT_LOW_SPEED_TIME,
      request.body && (request.method == "POST" || request.body->size() > mebibyte) ? 300L : 30L);
  if (request.body) {
    set(CURLOPT_UPLOAD, 1L);
    set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
  }
  request.method == "HEAD" ? set(CURLOPT_NOBODY, 1L) : set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (!request.password.empty()) {
    set(CURLOPT_USERNAME, request.user.c_str());
    set(CURLOPT_PASSWORD, request.password.c_str());
  }
  if (!request.s3_region.empty()) set(CURLOPT_AWS_SIGV4, fmt("aws:amz:{}:s3", request.s3_region).c_str());
  if (!request.authorities.empty()) set(CURLOPT_CAINFO, request.authorities.c_str());
  if (!request.client_certificate.empty()) set(CURLOPT_SSLCERT, request.client_certificate.c_str());
  if (has_credentials(request) && !Url::parse(request.url).is_secure && has_proxy_elsewhere())
    set(CURLOPT_NOPROXY, "*");
}

CurlHandlers handlers_for(const HttpRequest& request, HttpResponse& response, Progress& progress) {
  const auto take_header = [&](std::span<char> bytes) {
    const std::string_view line = trim(std::string_view(bytes));
    if (line.starts_with("HTTP/")) {
      const auto [status, reason] = split_once(split_once(line, " ").second, " ");
      response = {.status = static_cast<long>(parse_number(status).value_or(0)),
                  .reason = std::string(reason)};
    } else if (const auto [name, value] = split_once(line, ":"); !name.empty()) {
      response.headers[lower(name)] = trim(value);
    }
    return bytes.size();
  };
  const auto take_body = [&](std::span<char> bytes) {
    if (request.into && response.ok()) {
      request.into->append(std::string_view(bytes));
      progress.advance(request.label, request.into->size(),
                       parse_number(response.headers["content-length"]).value_or(0));
    } else {
      response.body += std::string_view(bytes);
      if (response.body.size() > largest_page)
        fail("{}: the answer never ends", url_for_display(request.url));
    }
    return bytes.size();
  };
  const auto give_body = [&, sent = std::uint64_t{0}](std::span<char> into) mutable {
    into = into.first(std::min<std::uint64_t>(into.size(), request.body->size() - sent));
    request.body->read(sent, into);
    progress.advance(request.label, sent += into.size(), request.body->size());
    return into.size();
  };
  return {.take_header = take_header, .take_body = take_body, .give_body = give_body};
}

struct Attempt {
  CURLcode code = CURLE_OK;
  HttpResponse response;
  std::array<char, CURL_ERROR_SIZE> error = {};

  Attempt(const HttpRequest& request, Progress& progress) {
    if (request.into) request.into->clear();
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
    for (const std::string& header : request.headers)
      headers.reset(curl_slist_append(headers.release(), header.c_str()));
    const CurlRequest handle = new_request(request.url);
    configure(handle.get(), request);
    curl_easy_setopt(handle.get(), CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(handle.get(), CURLOPT_ERRORBUFFER, error.data());
    const boost::scope::scope_exit end_the_bar([&] { progress.advance(request.label, 1, 1); });
    code = static_cast<CURLcode>(perform(handle, handlers_for(request, response, progress)));
  }
};

void blank_secrets(const HttpRequest& request, HttpResponse& response) {
  Strings secrets = request.secrets;
  if (!request.password.empty())
    append(secrets, Strings{base64(request.user + ":" + request.password), request.password});
  for (const std::string& secret : secrets) {
    for (std::string* text : {&response.reason, &response.body, &response.headers["location"]})
      *text = replace_all(*text, secret, "***");
  }
}

}  // namespace

std::string HttpResponse::describe() const {
  std::string text;
  const std::string_view shown =
      body.contains("</style>") ? split_once(body, "</style>").second : std::string_view(body);
  for (Scanner in(shown.substr(0, 4000)); !in.done(); in.take_until(">"), in.take(1))
    text += fmt("{} ", in.take_until("<"));
  text = join(words(text), " ").substr(0, 400);
  return fmt("HTTP {}{}{}", status, reason.empty() || text.contains(reason) ? "" : " " + reason,
             text.empty() ? "" : ": " + text);
}

HttpResponse exchange(const HttpRequest& request, Progress& progress) {
  const std::string shown = url_for_display(request.url);
  if (const Url url = Url::parse(request.url);
      has_credentials(request) && !url.is_secure && !url.is_loopback())
    fail("credentials do not go to {} unencrypted; use https", shown);
  for (int tries = 1;; ++tries) {
    auto [code, response, error] = Attempt(request, progress);
    if (!response.ok()) blank_secrets(request, response);
    // A server that refuses an upload may hang up before it has all been sent.
    const bool has_answer = code == CURLE_OK || response.status >= 300;
    const bool is_transient = request.is_transient && request.is_transient(response);
    const bool is_retryable =
        has_answer ? is_transient || is_retryable_status(response.status) : is_retryable_failure(code);
    const std::string failure = has_answer
                                    ? response.describe()
                                    : std::string(error[0] == 0 ? curl_easy_strerror(code) : error.data());
    const int most =
        request.is_dispensable || code == CURLE_OPERATION_TIMEDOUT ? fewer_attempts : most_attempts;
    if (has_answer && (!is_retryable || tries >= most)) return response;
    if (!is_retryable || tries >= most) fail("{}: {}", shown, failure);
    progress.say(fmt("{}: {}; trying again", shown, failure));
    const std::chrono::seconds asked(
        std::min<std::uint64_t>(parse_number(response.headers["retry-after"]).value_or(0), 60));
    wait(std::max<std::chrono::milliseconds>(asked, std::chrono::milliseconds(250) * tries * tries));
  }
}

}  // namespace wheelsmith::sys
