#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const Reference& image, Observations& found) {
  if (!image.is_image || !image.web_address().empty()) return;
  const std::string url = wheel.description.absolute_url(image);
  found.add("the README has an image that is not at a web address: ")
      .listing({fmt("'{}'", image.url.substr(0, 200))})
      .with_detail(fmt("line {}", image.line))
      .with_hint(url.empty() ? "" : "use " + url);
}

const Registered registered({
    .id = "readme/relative-image",
    .severity = Severity::Error,
    .finds = "An image in the README has no web address.",
    .why = "The image is broken on the index, and a published release cannot be changed.",
    .fix = "use an absolute https address that serves the image itself",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
