#pragma once

#include "repair/closure.hpp"

namespace wheelsmith::repair {

/// The oldest release of a vendor's wheel that is as new as the toolkit that the wheel was built with, and
/// that has every symbol that is taken from it. Empty if nothing tells.
std::vector<std::uint64_t> release_floor(const RepairContext& context, HostLibraries& host,
                                         const Closure& closure, const policy::Runtime& runtime,
                                         const policy::Runtime::Wheel& wheel);

}  // namespace wheelsmith::repair
