#pragma once

#include "audit/subject.hpp"

namespace wheelsmith::audit {

/// The required projects, of those whose wheels are not at hand, that may well have a missing library.
/// There must be some sign of it, in a name or a search path: otherwise any requirement would excuse any
/// library.
Strings uninspected_providers(const Subject& wheel, const elf::Link& link, bool comes_with_frameworks);

}  // namespace wheelsmith::audit
