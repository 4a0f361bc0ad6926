#include "sys/link_probe.hpp"

#include <curl/curl.h>

#include "base/text.hpp"
#include "sys/curl_request.hpp"
#include "sys/parallel.hpp"

namespace wheelsmith::sys {
namespace {

constexpr size_t requests_per_host = 2;
constexpr unsigned requests_in_all = 16;
constexpr size_t enough_bytes = 512;

/// GET rather than HEAD, which many servers answer wrongly.
Reply probe(const std::string& url, std::chrono::seconds time_limit) {
  Reply reply;
  const CurlRequest request = new_request(url);
  CURL* curl = request.get();
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, static_cast<long>(time_limit.count()));
  const auto keep_start = [&](std::span<char> bytes) {
    reply.start += std::string_view(bytes);
    return reply.start.size() < enough_bytes ? bytes.size() : CURL_WRITEFUNC_ERROR;
  };
  const auto code = static_cast<CURLcode>(perform(request, {.take_body = keep_start}));
  if (code != CURLE_OK && code != CURLE_WRITE_ERROR) return {.failure = curl_easy_strerror(code)};
  const char* type = nullptr;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
  reply.content_type = lower(trim(split_once(type ? type : "", ";").first));
  return reply;
}

}  // namespace

std::map<std::string, Reply> probe_links(const Strings& urls, std::chrono::seconds time_limit) {
  // Each lane is worked through in order, and a host has only so many.
  std::map<std::string, Reply> replies;
  std::map<std::string, size_t> counts;
  std::map<std::pair<std::string, size_t>, Strings> by_lane;
  for (const std::string& url : urls) {
    if (!replies.try_emplace(url).second) continue;
    const std::string host = lower(split_once(split_once(url, "//").second, "/").first);
    by_lane[{host, counts[host]++ % requests_per_host}].push_back(url);
  }
  const auto lanes = mapped(by_lane, [](const auto& lane) { return lane.second; });
  parallel_for(lanes.size(), requests_in_all, [&](size_t lane) {
    for (const std::string& url : lanes[lane]) replies.at(url) = probe(url, time_limit);
  });
  return replies;
}

}  // namespace wheelsmith::sys
