#pragma once

#include <cstdint>

// The processes that this one has started, and those that they have started in turn.
namespace wheelsmith::sys {

/// Returns their resident bytes, without the pages of files, which the kernel can drop.
std::uint64_t memory_of_descendants();
void kill_descendants();

}  // namespace wheelsmith::sys
