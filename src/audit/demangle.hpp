#pragma once

#include <string>

#include "base/lists.hpp"
#include "elf/demangle.hpp"
#include "elf/summary.hpp"

namespace wheelsmith::audit {

/// Returns the classes or namespaces that the symbols belong to, those with the most symbols first.
Strings owners_of(const Strings& symbols);

/// Returns the exported symbols whose mangled or demangled name matches a glob.
Strings exports_matching(const elf::Summary& binary, const Strings& patterns);

}  // namespace wheelsmith::audit
