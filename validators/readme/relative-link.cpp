#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& wheel, const Reference& link, Observations& found) {
  if (link.is_image || !link.is_relative()) return;
  const std::string url = wheel.description.absolute_url(link);
  found.add("the README has a relative link to ")
      .listing({link.url})
      .with_detail(fmt("line {}", link.line))
      .with_hint(url.empty() ? "" : "use " + url);
}

const Registered registered({
    .id = "readme/relative-link",
    .severity = Severity::Warning,
    .finds = "A link in the README has a relative address.",
    .why = "On the index, it leads to a page that does not exist.",
    .fix = "use an absolute https address",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
