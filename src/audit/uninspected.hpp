#pragma once

#include "audit/subject.hpp"

namespace wheelsmith::audit {

/// Returns the required projects that were not given, and that may have a missing library. A similar name or
/// a search path must point to them, since otherwise any requirement would excuse any library.
Strings uninspected_providers(const Subject& wheel, const elf::Link& link, bool comes_with_frameworks);

}  // namespace wheelsmith::audit
