#include "sys/download.hpp"

#include <curl/curl.h>

#include <exception>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/curl_request.hpp"
#include "sys/interrupt.hpp"
#include "sys/url.hpp"

namespace wheelsmith::sys {
namespace {

constexpr int most_download_attempts = 4;

struct Transfer {
  File* into;
  Progress* progress;
  std::string label;
  std::uint64_t resumed_at;
  std::exception_ptr failure;  // Exceptions must not cross libcurl.
};

size_t on_data(char* data, size_t /*one*/, size_t count, void* state) {
  auto& transfer = *static_cast<Transfer*>(state);
  try {
    transfer.into->append({data, count});
    return count;
  } catch (...) {
    transfer.failure = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }
}

int on_progress(void* state, curl_off_t total, curl_off_t /*done*/, curl_off_t /*up*/, curl_off_t /*sent*/) {
  const auto& transfer = *static_cast<Transfer*>(state);
  if (transfer.into->size() > transfer.resumed_at) {
    transfer.progress->advance(transfer.label, transfer.into->size(),
                               total > 0 ? transfer.resumed_at + static_cast<std::uint64_t>(total) : 0);
  }
  return interrupting_signal();
}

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
  Transfer transfer = {.into = &into,
                       .progress = &progress,
                       .label = std::string(base_name(url_for_display(url))),
                       .resumed_at = into.size()};
  const CurlRequest request = new_request(url);
  CURL* curl = request.get();
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(into.size()));
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 60L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);

  DownloadAttempt attempt = {.code = curl_easy_perform(curl)};
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &attempt.status);
  progress.advance(transfer.label, into.size(), into.size());
  throw_if_interrupted();
  if (transfer.failure) std::rethrow_exception(transfer.failure);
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
      fail_because(attempt.is_retryable() || attempt.code == CURLE_COULDNT_RESOLVE_HOST ||
                           attempt.code == CURLE_COULDNT_CONNECT
                       ? Cause::Network
                       : Cause::None,
                   "{}: {}", url_for_display(url), attempt.reason());
    progress.say(fmt("{}: {}; trying again", url_for_display(url), attempt.reason()));
    wait(std::chrono::milliseconds(250) * tries * tries);
  }
}

}  // namespace wheelsmith::sys
