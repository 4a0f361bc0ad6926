#pragma once

// Reads data out of Python source, without running it.

#include <map>
#include <string>

#include "base/value.hpp"

namespace wheelsmith::importers {

struct PythonLiteral {
  /// A dict is a table; a list, tuple or set is a list. Each value knows its line.
  Value value;
  /// By the line of a string. Strings that are commented out are no comments.
  std::map<unsigned, std::string> comments_above;
  std::map<unsigned, std::string> comments_beside;
  /// Whether the name occurs again further on, where code may change the value.
  bool is_used_later = false;
};

/// The value of the top-level `name = ...`, which may hold only strings and collections.
/// Throws an Error that names the file and line.
PythonLiteral read_python_literal(std::string_view source, std::string_view name, const std::string& file);

}  // namespace wheelsmith::importers
