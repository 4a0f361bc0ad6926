#include "audit/validator.hpp"

namespace wheelsmith::audit::this_check {
namespace {

bool is_licence(std::string_view word, const policy::WordList& known) {
  if (word.starts_with("licenseref-")) {
    return !word.ends_with('-') &&
           std::ranges::all_of(word, [](char c) { return is_alphanumeric(c) || c == '.' || c == '-'; });
  }
  if (word.ends_with('+')) word.remove_suffix(1);
  return known.has(word) && known.note_on(word).empty();
}

std::string problem_with(const std::string& expression, const policy::WordList& known) {
  const Strings tokens = words(lower(replace_all(replace_all(expression, "(", " ( "), ")", " ) ")));
  size_t next = 0;
  const auto peek = [&] { return next < tokens.size() ? tokens[next] : ""; };
  const auto accept = [&](std::string_view token) {
    const bool is_next = peek() == token;
    if (is_next) ++next;
    return is_next;
  };
  int depth = 0;
  do {
    while (accept("(")) ++depth;
    if (!is_licence(peek(), known))
      return peek().empty() ? "it ends too soon" : fmt("'{}' is no SPDX licence", peek());
    ++next;
    if (accept("with")) {
      if (known.note_on(peek()) != "exception") return fmt("'{}' is no SPDX exception", peek());
      ++next;
    }
    while (depth > 0 && accept(")")) --depth;
  } while (accept("and") || accept("or"));
  if (!peek().empty()) return fmt("'{}' is out of place", peek());
  return depth > 0 ? "a bracket is never closed" : "";
}

void check(const Subject& wheel, const pep::Headers& metadata, Observations& found) {
  for (const std::string& expression : metadata.all("License-Expression")) {
    const std::string problem = problem_with(expression, wheel.policy.licenses);
    if (!problem.empty()) found.add("License-Expression '{}': {}", expression, problem);
  }
}

const Registered registered({
    .id = "metadata/invalid-license-expression",
    .severity = Severity::Error,
    .finds = "License-Expression is not a valid SPDX expression.",
    .why = "PyPI and licence scanners refuse it.",
    .fix = "use SPDX identifiers, such as \"BSD-3-Clause AND Apache-2.0\", or LicenseRef-NAME for others",
    .check = check,
    .judges = Judges::Both,
});

}  // namespace
}  // namespace wheelsmith::audit::this_check
