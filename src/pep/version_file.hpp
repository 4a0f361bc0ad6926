#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "pep/version.hpp"

namespace wheelsmith::pep {

/// The versions on lines such as `__version__ = "1.0"` or `"version": "1.0"`, as views into the text.
/// Docstrings and comments do not count.
std::vector<std::string_view> version_assignments(std::string_view text);

/// From a file that holds only a version, or else from the first such line.
std::optional<Version> version_in_file(std::string_view text);

}  // namespace wheelsmith::pep
