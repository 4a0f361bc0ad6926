#pragma once

#include <string>

#include "base/value.hpp"
#include "sys/path.hpp"

namespace wheelsmith::importers {

/// What a Python file sets. read_python.py works it out from the syntax tree, and nothing is run.
struct PythonData {
  /// A dict is a table; a list, tuple or set is a list; what is not known is null. Each value knows its line.
  Value variables;
  /// Tables, by the line of the string that a comment is about.
  Value comments_above;
  Value comments_beside;
  /// Whether the file mentions `last` again, and so may change its value.
  bool uses_last_again = false;

  /// `python` is an interpreter. Reading stops once the variable `last`, if any, has a value. Throws an Error
  /// that names the file and line.
  static PythonData read(const fs::path& file, const fs::path& python, const Value& constants,
                         const std::string& last = "");
};

/// The item of a table or list. Null if it has none, or is neither.
Value item_of(const Value& collection, const Value& key);

}  // namespace wheelsmith::importers
