#include "pep/version_file.hpp"

#include "base/scanner.hpp"

namespace wheelsmith::pep {
namespace {

/// Takes a line off, with the whole of any triple-quoted string that starts on it. Returns the line's start,
/// up to such a string or a comment.
std::string_view take_statement(Scanner& in) {
  const std::string_view start = in.rest();
  size_t length = std::string_view::npos;
  while (!in.done() && in.peek() != '\n') {
    const std::string_view three = in.rest().substr(0, 3);
    const bool is_long_string = three == R"(""")" || three == "'''";
    if (is_long_string || in.peek() == '#') length = std::min(length, start.size() - in.rest().size());
    if (is_long_string) {
      in.take(3);
      in.take_until(three);
      in.take(3);
    } else if (in.take(1) == "#") {
      in.take_until("\n");
    }
  }
  in.take(1);
  return start.substr(0, std::min(length, start.size() - in.rest().size()));
}

}  // namespace

std::vector<std::string_view> version_assignments(std::string_view text) {
  std::vector<std::string_view> versions;
  for (Scanner file(text); !file.done();) {
    Scanner in(take_statement(file));
    in.take_while([](char c) { return is_space(c) || c == '{' || c == '"'; });
    const std::string key = lower(in.take_while(is_word_character));
    if (key != "version" && key != "__version__") continue;
    // A tuple or a call, such as (2, 9, 1), is no version string.
    if (in.take_while([](char c) { return !is_digit(c); }).find_first_of("([") != std::string_view::npos)
      continue;
    const std::string_view version =
        in.take_while([](char c) { return is_word_character(c) || std::string_view(".+-!").contains(c); });
    if (Version::parse(version)) versions.push_back(version);
  }
  return versions;
}

std::optional<Version> version_in_file(std::string_view text) {
  if (auto bare = Version::parse(text)) return bare;
  const std::vector<std::string_view> versions = version_assignments(text);
  return versions.empty() ? std::nullopt : Version::parse(versions.front());
}

}  // namespace wheelsmith::pep
