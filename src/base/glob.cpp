#include "base/glob.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace wheelsmith {

bool matches(std::string_view pattern, std::string_view text) {
  return fnmatch(std::string(pattern).c_str(), std::string(text).c_str(), FNM_NOESCAPE) == 0;
}

bool matches_any(const Strings& patterns, std::string_view text) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(pattern, text); });
}

}  // namespace wheelsmith
