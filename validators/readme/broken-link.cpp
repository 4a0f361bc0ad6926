#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

bool is_image(const sys::Reply& reply) {
  const auto starts_with = [&](std::string_view magic) { return reply.start.starts_with(magic); };
  // Browsers go by the content for most formats, but take SVG only under its own type.
  return reply.content_type.starts_with("image/") || starts_with("\x89PNG") || starts_with("\xFF\xD8\xFF") ||
         starts_with("GIF8") || starts_with("RIFF");
}

void check(const Subject& wheel, const Reference& reference, Observations& found) {
  const auto answer = wheel.replies.find(reference.web_address());
  if (answer == wheel.replies.end()) return;
  const sys::Reply& reply = answer->second;
  const std::string where = fmt("line {} of the README: {}", reference.line, reference.url);
  if (reply.is_gone()) {
    found.add("{} gives HTTP status {}", where, reply.status);
  } else if (reference.is_image && reply.is_success() && !is_image(reply) &&
             !reference.is_repository_page()) {
    found.add("{} serves '{}', not an image", where, reply.content_type);
  }
}

const Registered registered({
    .id = "readme/broken-link",
    .severity = Severity::Error,
    .only_with = Option::Online,
    .finds =
        "--online found that a link in the README is gone, or that an image's address serves something else.",
    .why = "The project's page is broken.",
    .fix = "correct the address, or push the tag that it names",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
