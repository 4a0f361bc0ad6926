#pragma once

#include <string>
#include <string_view>

#include "base/value.hpp"

namespace wheelsmith {

/// Throws an Error that names `file` on bad syntax.
Value parse_json(std::string_view text, const std::string& file);

/// Indented, with a final newline. Bytes that are not UTF-8 are replaced.
std::string to_json(const Value& value);
/// The same without any newline.
std::string to_json_line(const Value& value);

}  // namespace wheelsmith
