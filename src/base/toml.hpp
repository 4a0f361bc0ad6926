#pragma once

#include <string>
#include <string_view>

#include "base/value.hpp"

namespace wheelsmith {

/// Keys keep their written order, and each value knows its line in `file`. Throws Error on bad syntax.
Value parse_toml(std::string_view text, const std::string& file);

/// A value on one line, with any tables inline.
std::string toml_value(const Value& value);
/// A table as a file: its tables and lists of tables become sections.
std::string to_toml(const Value& document);

}  // namespace wheelsmith
