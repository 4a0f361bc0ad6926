#pragma once

#include "repair/closure.hpp"

namespace wheelsmith::repair {

/// Where a bundled runtime needs a newer libstdc++, say, than the platform has: the copy on this machine that
/// makes the wheel most portable, by the library's name. Empty if there is no need, or no copy would help.
std::map<std::string, std::string> find_newer_copies(const RepairContext& context, const Closure& closure,
                                                     HostLibraries& host);

}  // namespace wheelsmith::repair
