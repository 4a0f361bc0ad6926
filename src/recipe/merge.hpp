#pragma once

#include "base/value.hpp"

namespace wheelsmith::recipe {

/// Lays `top` over `base`: tables merge, lists grow, entries of one name merge, and the rest is replaced.
Value merge(Value base, const Value& top, std::string_view table = "");

}  // namespace wheelsmith::recipe
