#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

void check(const Subject& wheel, Observations& found) {
  for (const Reference& link : wheel.description.references) {
    if (link.is_image || !link.is_relative()) continue;
    const std::string url = wheel.description.absolute_url(link);
    found.push_back({wheel.metadata_path(),
                     fmt("line {} of the README has the relative link {}", link.line, link.url),
                     url.empty() ? "" : "use " + url});
  }
}

const Registered registered({
    .id = "readme/relative-link",
    .severity = Severity::Warning,
    .needs = {Part::Metadata},
    .finds = "A link in the README with a relative address.",
    .why = "On the index it leads to a page that does not exist.",
    .fix = "use an absolute https address",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit
