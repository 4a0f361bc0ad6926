#pragma once

#include <string>
#include <string_view>

namespace wheelsmith::elf {

/// The name as C++ spells it; unchanged if it is not a mangled one.
std::string demangled(std::string_view symbol);

}  // namespace wheelsmith::elf
