#pragma once

#include <string_view>
#include <vector>

#include "elf/summary.hpp"
#include "policy/policy.hpp"

// A repair gives a bundled library a private name, so that it can be loaded beside the original. But gcc
// marks the static data of templates and inline functions STB_GNU_UNIQUE, and glibc keeps one instance of
// each such name in a process, whatever files define it. The two libraries then share half of their state.
namespace wheelsmith::wheel {

/// Returns the positions of the symbols that the loader would merge with the original's, or nothing unless
/// the library has a private name. The standard library's templates count only in a C++ runtime, since every
/// C++ file has them.
std::vector<size_t> symbols_merged_with_original(std::string_view name, const elf::Summary& library,
                                                 const policy::Policy& policy);

}  // namespace wheelsmith::wheel
