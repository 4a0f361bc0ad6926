#include "publish/trusted_publishing.hpp"

#include "base/calendar.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "sys/host.hpp"
#include "sys/url.hpp"

namespace wheelsmith::publish {
namespace {

constexpr std::int64_t usual_lifetime = 900;
constexpr std::int64_t safety_margin = 300;

Value ask(const sys::HttpRequest& request, std::string_view what, std::string_view key, Progress& progress) {
  const sys::HttpResponse response = sys::exchange(request, progress);
  if (!response.ok()) fail("trusted publishing: cannot get {}: {}", what, response.describe());
  try {
    Value answer = parse_json(response.body, "");
    if (!answer[key].text().empty()) return answer;
  } catch (const Error&) {
    // Its message would quote the answer, which is secret.
    fail("trusted publishing: the answer with {} is not JSON", what);
  }
  fail("trusted publishing: the answer does not hold {}", what);
}

}  // namespace

bool TrustedPublisher::is_possible() {
  return !sys::variable("ACTIONS_ID_TOKEN_REQUEST_URL").empty() &&
         !sys::variable("ACTIONS_ID_TOKEN_REQUEST_TOKEN").empty();
}

const std::string& TrustedPublisher::token() {
  if (!token_.empty() && seconds_now() < renew_at_) return token_;
  sys::HttpRequest request = server_;
  request.url = sys::resolve_url(server_.url, "/_/oidc/audience");
  const std::string audience =
      ask(request, "the index's audience", "audience", *progress_)["audience"].text();

  const std::string provider = sys::variable("ACTIONS_ID_TOKEN_REQUEST_URL");
  const std::string job_token = sys::variable("ACTIONS_ID_TOKEN_REQUEST_TOKEN");
  const std::string identity =
      ask({.url = fmt("{}{}audience={}", provider, provider.contains('?') ? '&' : '?',
                      sys::percent_encoded(audience)),
           .headers = {"Authorization: Bearer " + job_token},
           .secrets = {job_token}},
          "the job's identity", "value", *progress_)["value"]
          .text();

  const MemorySource body(to_json(Value::table({{"token", identity}})));
  request.method = "POST";
  request.url = sys::resolve_url(server_.url, "/_/oidc/mint-token");
  request.headers = {"Content-Type: application/json"};
  request.body = &body;
  request.secrets = {identity};
  const Value minted = ask(request, "an upload token", "token", *progress_);
  const Value& expires = minted["expires"];
  renew_at_ = (expires.kind() == Value::Kind::Integer ? expires.integer() : seconds_now() + usual_lifetime) -
              safety_margin;
  return token_ = minted["token"].text();
}

}  // namespace wheelsmith::publish
