#pragma once

#include <string>
#include <string_view>

#include "base/lists.hpp"

// Text files that only work if a path of the build machine exists on the user's too.
namespace wheelsmith::wheel {

/// The program in a first line such as "#!/usr/bin/env python", if the path is absolute; else empty.
std::string interpreter_in(std::string_view start);

/// By its name: a pkg-config file, or one that CMake's find_package reads.
bool is_build_description(std::string_view member);
/// The absolute paths that such a file hands to those who build against it. Comments and search hints do not
/// count.
Strings exported_paths_in(std::string_view text, std::string_view member);

}  // namespace wheelsmith::wheel
