#pragma once

#include <optional>
#include <string_view>

#include "pep/version.hpp"

namespace wheelsmith::pep {

/// From a file that holds only a version, or a line such as `__version__ = "1.0"` or `"version": "1.0"`.
std::optional<Version> version_in_file(std::string_view text);

}  // namespace wheelsmith::pep
