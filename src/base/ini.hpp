#pragma once

#include <string>

#include "base/value.hpp"

namespace wheelsmith {

/// A table of sections, each a table of strings, as Python's RawConfigParser reads them.
/// Throws an Error that names the file and line, and quotes nothing: such files hold passwords.
Value parse_ini(std::string_view text, const std::string& file);

}  // namespace wheelsmith
