#pragma once

#include "audit/validator.hpp"

namespace wheelsmith::audit {

/// Reports the entries of a binary's RPATH or RUNPATH that satisfy `is_wrong`. They are only a note in a
/// vendor's library that may not be edited.
void report_search_path(const Subject& wheel, const elf::Object& binary,
                        const std::function<bool(const std::string& entry)>& is_wrong, Observations& found);

}  // namespace wheelsmith::audit
