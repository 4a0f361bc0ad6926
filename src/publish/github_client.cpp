#include "publish/github_client.hpp"

#include "base/calendar.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "sys/host.hpp"
#include "sys/interrupt.hpp"
#include "sys/url.hpp"

namespace wheelsmith::publish {
namespace {

constexpr std::string_view github_scheme = "github://";

bool is_github_name(const std::string& name) {
  return name.find_first_not_of('.') != std::string::npos && sys::percent_encoded(name) == name;
}

/// Returns for how many seconds a rate limit asks us to wait, or nothing if the answer is not about one.
std::optional<std::int64_t> wait_for_rate_limit(sys::HttpResponse& response) {
  if (response.status != 403 && response.status != 429) return std::nullopt;
  if (const auto seconds = parse_number(response.headers["retry-after"])) return *seconds;
  if (response.headers["x-ratelimit-remaining"] == "0") {
    const auto reset =
        static_cast<std::int64_t>(parse_number(response.headers["x-ratelimit-reset"]).value_or(0));
    return std::max<std::int64_t>(reset - seconds_now(), 0) + 1;
  }
  // GitHub's manual asks for a minute where a secondary limit names no time.
  return lower(response.body).contains("rate limit") ? std::optional<std::int64_t>(60) : std::nullopt;
}

/// Returns the address in a Link header's `<ADDRESS>; rel="next"`, or nothing.
std::string next_page_in(std::string_view links) {
  for (const std::string& link : split(links, '<')) {
    if (link.contains("rel=\"next\"")) return std::string(split_once(link, ">").first);
  }
  return "";
}

}  // namespace

GithubClient::GithubClient(std::string address, Progress& progress)
    : address_(std::move(address)),
      api_(trim(sys::variable("GITHUB_API_URL"))),
      token_(trim(sys::variable(sys::variable("GH_TOKEN").empty() ? "GITHUB_TOKEN" : "GH_TOKEN"))),
      progress_(&progress) {
  const Strings names = split(address_.starts_with(github_scheme) ? repository() : "", '/');
  if (names.size() != 2 || !std::ranges::all_of(names, is_github_name))
    fail("{}: write it as github://OWNER/REPO", sys::url_for_display(address_));
  if (std::ranges::any_of(token_, is_space))
    fail("the token in GH_TOKEN or GITHUB_TOKEN has white space in it");
  api_ = sys::with_final_slash(api_.empty() ? "https://api.github.com" : api_);
}

std::string GithubClient::repository() const { return address_.substr(github_scheme.size()); }

void GithubClient::require_token() const {
  if (!has_token())
    fail("{} needs a token that may write its contents; set GH_TOKEN or GITHUB_TOKEN", address_);
}

std::string GithubClient::url(std::string_view path) const {
  return fmt("{}repos/{}/{}", api_, repository(), path);
}

/// GitHub takes uploads on a second host, beside that of the API.
bool GithubClient::is_host_of_api(const std::string& url) const {
  const sys::Url api = sys::Url::parse(api_);
  const sys::Url other = sys::Url::parse(url);
  return other.is_secure == api.is_secure &&
         (other.host == api.host ||
          (api.host.starts_with("api.") && other.host == "uploads" + api.host.substr(3)));
}

sys::HttpResponse GithubClient::send(sys::HttpRequest request, const std::vector<long>& also_expected) const {
  constexpr std::int64_t longest_wait = 600;
  constexpr int most_waits = 5;
  const std::string shown = sys::url_for_display(request.url);
  if (!is_host_of_api(request.url))
    fail("{}: the API points to {}, which is none of its own hosts, so the token does not go there", address_,
         shown);
  if (!request.into) request.headers.emplace_back("Accept: application/vnd.github+json");
  request.headers.emplace_back("X-GitHub-Api-Version: 2022-11-28");
  if (has_token()) {
    request.headers.push_back("Authorization: Bearer " + token_);
    request.secrets = {token_};
  }
  for (int waits = 0;; ++waits) {
    sys::HttpResponse response = sys::exchange(request, *progress_);
    if (response.ok() || contains(also_expected, response.status)) return response;
    if (const auto seconds = wait_for_rate_limit(response)) {
      if (*seconds > longest_wait || waits == most_waits)
        fail("{}: GitHub's rate limit lasts until {}; the same command will then finish the job", address_,
             iso_time(seconds_now() + *seconds));
      progress_->say(fmt("{}: waiting {} s for GitHub's rate limit", address_, *seconds));
      sys::wait(std::chrono::seconds(*seconds));
      continue;
    }
    std::string advice;
    if (response.status == 401) advice = "\nThe token is wrong, or has expired";
    if (response.status == 403 || response.status == 404)
      advice = "\nCheck the repository's name, and give the token the permission `contents: write`";
    if (response.status / 100 == 3) advice = "\nThe repository has moved; give its new name to --files-to";
    fail("{}: {} {}: {}{}", address_, request.method, shown, response.describe(), advice);
  }
}

sys::HttpResponse GithubClient::send_json(const std::string& method, std::string_view path, const Value& body,
                                          const std::vector<long>& also_expected) const {
  const MemorySource text(to_json(body));
  return send(
      {.method = method, .url = url(path), .headers = {"Content-Type: application/json"}, .body = &text},
      also_expected);
}

Value::List GithubClient::list(std::string_view path, const std::vector<long>& also_expected) const {
  Value::List items;
  Strings seen;
  for (std::string page = url(path) + "?per_page=100"; !page.empty();) {
    if (contains(seen, page)) fail("{}: the pages of {} never end", address_, path);
    seen.push_back(page);
    sys::HttpResponse response = send({.url = page}, also_expected);
    if (!response.ok()) return {};
    append(items, json_of(response).items());
    page = next_page_in(response.headers["link"]);
  }
  return items;
}

Value GithubClient::json_of(const sys::HttpResponse& response) const {
  return parse_json(response.body, "the answer of " + address_);
}

}  // namespace wheelsmith::publish
