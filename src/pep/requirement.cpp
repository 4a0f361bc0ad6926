#include "pep/requirement.hpp"

#include "base/error.hpp"
#include "base/scanner.hpp"
#include "pep/name.hpp"

namespace wheelsmith::pep {
namespace {

Strings read_extras(Scanner& in) {
  const std::string_view list = in.take_until("]");
  if (!in.accept("]")) fail("expected ']' after the extras");
  Strings extras;
  for (const std::string& extra : trim(list).empty() ? Strings() : split(list, ',')) {
    if (!is_valid_name(trim(extra))) fail("'{}' is not a valid extra", trim(extra));
    extras.push_back(canonical_name(trim(extra)));
  }
  std::ranges::sort(extras);
  return extras;
}

Specifiers read_versions(Scanner& in) {
  std::string_view text = trim(in.take_until(";"));
  if (text.starts_with('(') && text.ends_with(')')) text = trim(text.substr(1, text.size() - 2));
  const auto versions = Specifiers::parse(text);
  if (!versions || text.starts_with(',') || text.contains(",,"))
    fail("'{}' is not a valid version specifier", text);
  return *versions;
}

std::string evenly_spaced(std::string_view marker) {
  const auto is_comparison = [](char c) { return std::string_view("<>=!~").contains(c); };
  Strings tokens;
  Scanner in(marker);
  for (in.skip_spaces(); !in.done(); in.skip_spaces()) {
    if (in.peek() == '"' || in.peek() == '\'') {
      const std::string_view text = in.take_until(in.take(1));
      in.take(1);
      tokens.push_back(text.contains('"') ? fmt("'{}'", text) : fmt("\"{}\"", text));
    } else if (is_word_character(in.peek())) {
      tokens.emplace_back(in.take_while([](char c) { return is_word_character(c) || c == '.'; }));
    } else {
      tokens.emplace_back(is_comparison(in.peek()) ? in.take_while(is_comparison) : in.take(1));
    }
  }
  return join(tokens, " ");
}

}  // namespace

Requirement Requirement::parse(std::string_view text) {
  Scanner in(trim(text));
  const std::string_view name =
      in.take_while([](char c) { return is_word_character(c) || c == '-' || c == '.'; });
  if (!is_valid_name(name)) fail("expected a project's name at the start");
  Requirement requirement = {.name = canonical_name(name)};
  in.skip_spaces();
  if (in.accept("[")) requirement.extras = read_extras(in);
  in.skip_spaces();
  if (in.accept("@")) {
    in.skip_spaces();
    requirement.url = in.take_while([](char c) { return !is_space(c); });
    if (requirement.url.empty()) fail("expected a URL after '@'");
    in.skip_spaces();
  } else {
    requirement.versions = read_versions(in);
  }
  if (in.done()) return requirement;
  if (!in.accept(";")) fail("expected ';' or the end before '{}'", in.rest());
  requirement.marker = trim(in.rest());
  evaluate_marker(requirement.marker, {});
  return requirement;
}

bool Requirement::may_apply(const MarkerValues& values) const {
  return marker.empty() || evaluate_marker(marker, values).value_or(true);
}

std::string Requirement::text() const {
  std::string result = name;
  if (!extras.empty()) result += "[" + join(extras, ",") + "]";
  result += url.empty() ? versions.text() : " @ " + url + " ";
  if (!marker.empty()) result += "; " + evenly_spaced(marker);
  return result;
}

std::vector<Requirement> valid_requirements(const Strings& texts) {
  std::vector<Requirement> requirements;
  for (const std::string& text : texts) {
    try {
      requirements.push_back(Requirement::parse(text));
    } catch (const Error&) {
      continue;
    }
  }
  return requirements;
}

}  // namespace wheelsmith::pep
