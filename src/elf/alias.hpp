#pragma once

#include "elf/layout.hpp"

namespace wheelsmith::elf {

/// Returns a 64-bit library that does nothing but need another one beside it. Wheels cannot hold symbolic
/// links, and this serves as one: dlopen of it loads the other, and dlsym finds the other's symbols through
/// it.
std::string alias_library(const Layout& model, const std::string& target);

}  // namespace wheelsmith::elf
