#pragma once

#include <string>
#include <string_view>

#include "sys/path.hpp"

namespace wheelsmith::toolchain {

/// Returns a CMake file of Debian's as it must read under `prefix`. Debian exports targets whose files are in
/// other packages or in none, and include folders under /usr, which would put this machine's headers ahead of
/// the sysroot's.
std::string relocated_cmake_file(std::string_view text, const fs::path& prefix);

}  // namespace wheelsmith::toolchain
