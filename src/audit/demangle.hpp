#pragma once

#include <string>
#include <string_view>

#include "base/lists.hpp"
#include "elf/summary.hpp"

namespace wheelsmith::audit {

/// The name as C++ spells it; unchanged if it is not a mangled one.
std::string demangled(std::string_view symbol);

/// Groups symbols by their class or namespace, the largest groups first: "std::locale (40), std::ios_base
/// (12)".
std::string grouped_symbols(const Strings& symbols);

/// The exported symbols whose mangled or demangled name matches a glob.
Strings exports_matching(const elf::Summary& binary, const Strings& patterns);

}  // namespace wheelsmith::audit
