#pragma once

#include <string>
#include <string_view>

namespace wheelsmith::elf {

/// Returns a symbol as C++ spells it. One that is not mangled is returned unchanged.
std::string demangled(std::string_view symbol);

}  // namespace wheelsmith::elf
