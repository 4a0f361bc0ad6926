#pragma once

#include <string>
#include <string_view>

#include "base/lists.hpp"

// These functions find the paths of the build machine in text files.
namespace wheelsmith::wheel {

/// Returns the program in a first line such as "#!/usr/bin/env python", or nothing unless its path is
/// absolute.
std::string interpreter_in(std::string_view start);

/// Whether a member is named like a pkg-config file, or like one that CMake's find_package reads.
bool is_build_description(std::string_view member);
/// Returns the absolute paths that such a file gives to those who build against it. Comments and search hints
/// do not count.
Strings exported_paths_in(std::string_view text, std::string_view member);

}  // namespace wheelsmith::wheel
