#pragma once

#include <string>

#include "base/lists.hpp"
#include "elf/demangle.hpp"
#include "elf/summary.hpp"

namespace wheelsmith::audit {

/// Groups symbols by their class or namespace, the largest groups first: "std::locale (40), std::ios_base
/// (12)".
std::string grouped_symbols(const Strings& symbols);

/// The exported symbols whose mangled or demangled name matches a glob.
Strings exports_matching(const elf::Summary& binary, const Strings& patterns);

}  // namespace wheelsmith::audit
