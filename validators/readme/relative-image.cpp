#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const Reference& image, Observations& found) {
  if (!image.is_image || !image.web_address().empty()) return;
  const std::string url = wheel.description.absolute_url(image);
  found
      .add("line {} of the README has an image at '{}', which is no web address", image.line,
           image.url.substr(0, 200))
      .with_hint(url.empty() ? "" : "use " + url);
}

const Registered registered({
    .id = "readme/relative-image",
    .severity = Severity::Error,
    .finds = "An image in the README whose address is relative, empty, or a data: or file: one.",
    .why = "The index shows the README without the repository around it, so the image is broken, and a "
           "published release cannot be changed.",
    .fix = "use an absolute https address that serves the image itself",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
