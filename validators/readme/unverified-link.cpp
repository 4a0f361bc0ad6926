#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const Reference& reference, Observations& found) {
  const auto answer = wheel.replies.find(reference.web_address());
  if (answer == wheel.replies.end() || answer->second.is_success() || answer->second.is_gone()) return;
  const sys::Reply& reply = answer->second;
  found.add("the audit could not reach ")
      .listing({reference.url})
      .with_detail(fmt("line {} of the README: {}", reference.line,
                       reply.status == 0 ? reply.failure : fmt("HTTP status {}", reply.status)));
}

const Registered registered({
    .id = "readme/unverified-link",
    .severity = Severity::Warning,
    .only_with = Option::Online,
    .finds = "--online got no answer, or a refusal, for a link in the README.",
    .why = "The link may be broken.",
    .fix = "open it in a browser",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
