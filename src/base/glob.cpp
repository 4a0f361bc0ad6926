#include "base/glob.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <ranges>

namespace wheelsmith {

bool matches(std::string_view pattern, std::string_view text) {
  // Most patterns fail on their literal start or end, which is far cheaper to see.
  const auto is_special = [](char c) { return c == '*' || c == '?' || c == '[' || c == ']'; };
  const auto differs = [&](auto&& literal, auto&& other) {
    const auto stop =
        std::ranges::mismatch(literal, other, [&](char a, char b) { return a == b && !is_special(a); }).in1;
    return stop != literal.end() && !is_special(*stop);
  };
  if (differs(pattern, text) || differs(std::views::reverse(pattern), std::views::reverse(text)))
    return false;
  return fnmatch(std::string(pattern).c_str(), std::string(text).c_str(), FNM_NOESCAPE) == 0;
}

bool matches_any(const Strings& patterns, std::string_view text) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(pattern, text); });
}

}  // namespace wheelsmith
