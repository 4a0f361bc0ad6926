#pragma once

#include "base/value.hpp"

namespace wheelsmith::recipe {

/// Lays `top` over `base`: tables merge, lists grow, entries of one name merge, and the rest is replaced.
Value merge(Value base, const Value& top, std::string_view table = "");

/// In a recipe, one string stands for a list of it.
Value::List as_list(const Value& value);

}  // namespace wheelsmith::recipe
