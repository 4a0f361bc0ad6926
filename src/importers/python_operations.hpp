#pragma once

#include <optional>
#include <string>

#include "base/value.hpp"

// The little of Python's strings, lists and dicts that settings files use. A tuple is a list. Null stands for
// a value that is not known, and is the result of anything else.
namespace wheelsmith::importers {

/// `sign` is "+", "%", "==", "!=" or "in".
Value apply_operator(std::string_view sign, const Value& left, const Value& right);
Value item_of(const Value& collection, const Value& key);
Value call_method(const Value& object, std::string_view name, const Value::List& arguments);
/// Fills in the braces of an f-string or of str.format, by names and positions alone.
Value with_braces_filled(std::string_view pattern, const Value& names, const Value::List& positions = {});
std::optional<bool> truth_of(const Value& value);

}  // namespace wheelsmith::importers
