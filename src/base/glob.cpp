#include "base/glob.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace wheelsmith {

bool matches(std::string_view pattern, std::string_view text) {
  // Most patterns fail on their literal start or end, which is far cheaper to see.
  const size_t first = pattern.find_first_of("*?[");
  if (first == std::string_view::npos) return pattern == text;
  if (!text.starts_with(pattern.substr(0, first)) ||
      !text.ends_with(pattern.substr(pattern.find_last_of("*?[]") + 1)))
    return false;
  return fnmatch(std::string(pattern).c_str(), std::string(text).c_str(), FNM_NOESCAPE) == 0;
}

bool matches_any(const Strings& patterns, std::string_view text) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(pattern, text); });
}

}  // namespace wheelsmith
