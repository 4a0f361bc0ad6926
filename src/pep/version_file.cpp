#include "pep/version_file.hpp"

#include "base/scanner.hpp"

namespace wheelsmith::pep {

std::optional<Version> version_in_file(std::string_view text) {
  if (auto bare = Version::parse(text)) return bare;
  for (const std::string_view line : lines(text)) {
    Scanner in(line);
    in.take_while([](char c) { return is_space(c) || c == '{' || c == '"'; });
    const std::string key = lower(in.take_while(is_word_character));
    if (key != "version" && key != "__version__") continue;
    // A tuple or a call, such as (2, 9, 1), is no version string.
    if (in.take_while([](char c) { return !is_digit(c); }).find_first_of("([") != std::string_view::npos)
      continue;
    if (auto version = Version::parse(in.take_while(
            [](char c) { return is_word_character(c) || std::string_view(".+-!").contains(c); })))
      return version;
  }
  return std::nullopt;
}

}  // namespace wheelsmith::pep
