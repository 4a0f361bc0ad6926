#pragma once

#include <string>
#include <string_view>

#include "base/value.hpp"

namespace wheelsmith {

/// Keys keep their written order, and each value knows its line in `file`. Throws Error on bad syntax.
Value parse_toml(std::string_view text, const std::string& file);

}  // namespace wheelsmith
