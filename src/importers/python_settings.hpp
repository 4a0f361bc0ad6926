#pragma once

#include <string>
#include <vector>

#include "base/value.hpp"
#include "importers/python_tokens.hpp"

namespace wheelsmith::importers {

/// The variables of a Python file that only sets some, added to `constants`. Nothing is run: assignments and
/// `if` are followed as far as python_operations.hpp goes, and whatever else a value depends on makes it
/// null. Each value knows its line.
Value read_python_settings(std::vector<PythonToken> tokens, const Value& constants, const std::string& file);

}  // namespace wheelsmith::importers
