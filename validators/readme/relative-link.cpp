#include <ranges>

#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

void check(const Subject& /*wheel*/, const Description& readme, Observations& found) {
  std::vector<Reference> links = readme.references;
  std::erase_if(links, [](const Reference& link) { return link.is_image || !link.is_relative(); });
  if (links.empty()) return;
  const Reference& first = links.front();
  const std::string url = readme.absolute_url(first);
  Observation& seen = found.add("line {} of the README has the relative link {}", first.line, first.url)
                          .with_hint(url.empty() ? "" : "use " + url);
  if (links.size() == 1) return;
  const Strings others = mapped(links | std::views::drop(1), [](const Reference& link) {
    return fmt("{} (line {})", link.url, link.line);
  });
  seen.message += "; the others are " + abridged(others, 20);
  if (!url.empty()) seen.hint += ", and likewise for the others";
}

const Registered registered({
    .id = "readme/relative-link",
    .severity = Severity::Warning,
    .finds = "A link in the README with a relative address.",
    .why = "On the index it leads to a page that does not exist.",
    .fix = "use an absolute https address",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
