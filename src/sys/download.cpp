#include "sys/download.hpp"

#include <curl/curl.h>

#include <boost/scope/scope_exit.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/curl_request.hpp"
#include "sys/interrupt.hpp"
#include "sys/url.hpp"

namespace wheelsmith::sys {
namespace {

constexpr int most_download_attempts = 4;

struct DownloadAttempt {
  CURLcode code;
  long status = 0;

  bool cannot_resume() const {
    return code == CURLE_RANGE_ERROR || code == CURLE_BAD_DOWNLOAD_RESUME || status == 416;
  }
  bool is_retryable() const {
    return code == CURLE_HTTP_RETURNED_ERROR ? is_retryable_status(status) : is_retryable_failure(code);
  }
  std::string reason() const {
    return code == CURLE_HTTP_RETURNED_ERROR ? fmt("HTTP status {}", status) : curl_easy_strerror(code);
  }
};

DownloadAttempt attempt_download(const std::string& url, File& into, Progress& progress) {
  const std::string label(base_name(url_for_display(url)));
  const std::uint64_t resumed_at = into.size();
  const CurlRequest request = new_request(url);
  CURL* curl = request.get();
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(resumed_at));
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 60L);
  const auto take_body = [&](std::span<char> bytes) {
    into.append(std::string_view(bytes));
    curl_off_t length = 0;
    curl_easy_getinfo(curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    progress.advance(label, into.size(), length > 0 ? resumed_at + static_cast<std::uint64_t>(length) : 0);
    return bytes.size();
  };
  const boost::scope::scope_exit end_the_bar([&] { progress.advance(label, into.size(), into.size()); });
  DownloadAttempt attempt = {.code = static_cast<CURLcode>(perform(request, {.take_body = take_body}))};
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &attempt.status);
  return attempt;
}

}  // namespace

void download(const std::string& url, File& into, Progress& progress) {
  for (int tries = 1;; ++tries) {
    DownloadAttempt attempt = attempt_download(url, into, progress);
    if (attempt.cannot_resume()) {
      into.clear();
      attempt = attempt_download(url, into, progress);
    }
    if (attempt.code == CURLE_OK) return;
    if (!attempt.is_retryable() || tries == most_download_attempts)
      fail_because(attempt.is_retryable() ? Cause::Network : Cause::None, "{}: {}", url_for_display(url),
                   attempt.reason());
    progress.say(fmt("{}: {}; trying again", url_for_display(url), attempt.reason()));
    wait(std::chrono::milliseconds(250) * tries * tries);
  }
}

}  // namespace wheelsmith::sys
