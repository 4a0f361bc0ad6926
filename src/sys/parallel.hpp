#pragma once

#include <cstddef>
#include <functional>

namespace wheelsmith::sys {

/// Calls `work` for 0 to count - 1, starting them in order, on at most `jobs` threads, the caller's included.
/// After an exception no more are started, and that of the lowest index is thrown once all have ended.
void parallel_for(size_t count, unsigned jobs, const std::function<void(size_t)>& work);

}  // namespace wheelsmith::sys
