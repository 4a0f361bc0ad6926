#include "sys/http_request.hpp"

#include <curl/curl.h>

#include <array>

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

class Attempt {
 public:
  Attempt(const HttpRequest& request, Progress& progress)
      : request_(&request), progress_(&progress), handle_(new_request(request.url)) {}

  CURLcode perform() {
    if (request_->into) request_->into->clear();
    configure();
    const CURLcode code = curl_easy_perform(handle_.get());
    progress_->advance(request_->label, 1, 1);
    throw_if_interrupted();
    if (failure_) std::rethrow_exception(failure_);
    return code;
  }

  HttpResponse response;
  std::array<char, CURL_ERROR_SIZE> error = {};

 private:
  template <class Setting>
  void set(CURLoption option, Setting value) {
    curl_easy_setopt(handle_.get(), option, value);
  }

  /// Exceptions must not cross libcurl.
  template <size_t (Attempt::*Handler)(std::span<char>), size_t OnFailure>
  static size_t callback(char* data, size_t size, size_t count, void* self) {
    auto& attempt = *static_cast<Attempt*>(self);
    try {
      throw_if_interrupted();
      return (attempt.*Handler)({data, size * count});
    } catch (...) {
      attempt.failure_ = std::current_exception();
      return OnFailure;
    }
  }

  void configure() {
    const HttpRequest& request = *request_;
    set(CURLOPT_FOLLOWLOCATION, 0L);
    set(CURLOPT_ERRORBUFFER, error.data());
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, 300L);  // A server may take minutes to check a large wheel.
    set(CURLOPT_NOPROGRESS, 0L);
    set(
        CURLOPT_XFERINFOFUNCTION,
        +[](void*, curl_off_t, curl_off_t, curl_off_t, curl_off_t) { return interrupting_signal(); });
    set(CURLOPT_HEADERFUNCTION, callback<&Attempt::take_header, CURL_WRITEFUNC_ERROR>);
    set(CURLOPT_WRITEFUNCTION, callback<&Attempt::take_body, CURL_WRITEFUNC_ERROR>);
    set(CURLOPT_READFUNCTION, callback<&Attempt::give_body, CURL_READFUNC_ABORT>);
    for (const CURLoption option : {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_READDATA})
      set(option, this);
    if (request.body) {
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
    }
    request.method == "HEAD" ? set(CURLOPT_NOBODY, 1L) : set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    for (const std::string& header : request.headers)
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    set(CURLOPT_HTTPHEADER, headers_.get());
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

  size_t take_header(std::span<char> bytes) {
    const std::string_view line = trim(std::string_view(bytes));
    if (line.starts_with("HTTP/")) {
      const auto [status, reason] = split_once(split_once(line, " ").second, " ");
      response = {.status = static_cast<long>(parse_number(status).value_or(0)),
                  .reason = std::string(reason)};
    } else if (const auto [name, value] = split_once(line, ":"); !name.empty()) {
      response.headers[lower(name)] = trim(value);
    }
    return bytes.size();
  }

  size_t take_body(std::span<char> bytes) {
    if (request_->into && response.ok()) {
      request_->into->append(std::string_view(bytes));
      progress_->advance(request_->label, request_->into->size(),
                         parse_number(response.headers["content-length"]).value_or(0));
    } else {
      response.body += std::string_view(bytes);
      if (response.body.size() > largest_page)
        fail("{}: the answer never ends", url_for_display(request_->url));
    }
    return bytes.size();
  }

  size_t give_body(std::span<char> into) {
    into = into.first(std::min<std::uint64_t>(into.size(), request_->body->size() - sent_));
    request_->body->read(sent_, into);
    progress_->advance(request_->label, sent_ += into.size(), request_->body->size());
    return into.size();
  }

  const HttpRequest* request_;
  Progress* progress_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
  CurlRequest handle_;
  std::uint64_t sent_ = 0;
  std::exception_ptr failure_;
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
    Attempt attempt(request, progress);
    const CURLcode code = attempt.perform();
    HttpResponse& response = attempt.response;
    if (!response.ok()) blank_secrets(request, response);
    // A server that refuses an upload may hang up before it has all been sent.
    const bool has_answer = code == CURLE_OK || response.status >= 300;
    const bool is_transient = request.is_transient && request.is_transient(response);
    const bool is_retryable =
        has_answer ? is_transient || is_retryable_status(response.status) : is_retryable_failure(code);
    const std::string failure =
        has_answer ? response.describe()
                   : std::string(attempt.error[0] == 0 ? curl_easy_strerror(code) : attempt.error.data());
    if (has_answer && (!is_retryable || tries == most_attempts)) return response;
    if (!is_retryable || tries == most_attempts) fail("{}: {}", shown, failure);
    progress.say(fmt("{}: {}; trying again", shown, failure));
    const std::chrono::seconds asked(
        std::min<std::uint64_t>(parse_number(response.headers["retry-after"]).value_or(0), 60));
    wait(std::max<std::chrono::milliseconds>(asked, std::chrono::milliseconds(250) * tries * tries));
  }
}

}  // namespace wheelsmith::sys
