#pragma once

#include <string_view>

#include "base/lists.hpp"

namespace wheelsmith {

/// Shell wildcards (`*`, `?`, `[a-z]`). A `*` also crosses slashes.
bool matches(std::string_view pattern, std::string_view text);
bool matches_any(const Strings& patterns, std::string_view text);

}  // namespace wheelsmith
