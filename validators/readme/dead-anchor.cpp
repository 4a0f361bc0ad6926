#include "audit/validator.hpp"
#include "base/scanner.hpp"

namespace wheelsmith::audit::this_check {
namespace {

/// Renderers differ on emoji and other symbols, so only the ASCII part is compared.
std::string comparable(std::string_view anchor) {
  std::string plain;
  for (Scanner in(anchor); !in.done();) {
    const char next = in.take(1)[0];
    if (next == '%') in.take(2);
    if (is_word_character(next) || next == '-') plain += next;
  }
  plain = replace_all(lower(plain), "user-content-", "");
  const size_t first = plain.find_first_not_of('-');
  return first == std::string::npos ? "" : plain.substr(first, plain.find_last_not_of('-') + 1 - first);
}

void check(const Subject& /*wheel*/, const Description& readme, Observations& found) {
  if (readme.markup != Description::Markup::Markdown) return;
  std::set<std::string> anchors = {"", "top", "readme"};
  // Suggestions cost links times headings, so there is a bound on each.
  Strings candidates;
  for (const std::string& anchor : mapped(readme.anchors, comparable)) {
    anchors.insert(anchor);
    if (candidates.size() < 1000) candidates.push_back(anchor.substr(0, 100));
  }
  for (const Reference& link : readme.references) {
    const std::string wanted = comparable(link.url);
    if (!link.url.starts_with('#') || anchors.contains(wanted)) continue;
    const std::string close = found.size() < 50 ? close_to(wanted.substr(0, 100), candidates) : "";
    found.add("the README has no heading or anchor for ")
        .listing({link.url})
        .with_detail(fmt("line {}", link.line))
        .with_hint(close.empty() ? "" : "the nearest is #" + close);
  }
}

const Registered registered({
    .id = "readme/dead-anchor",
    .severity = Severity::Warning,
    .finds = "A Markdown README links to a heading that it does not have.",
    .why = "The link does nothing.",
    .fix = "correct the link",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
