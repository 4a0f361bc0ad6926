#pragma once

#include <string>
#include <vector>

#include "store/cache.hpp"

namespace wheelsmith::store {

/// Something in the cache that can be removed by itself.
struct CacheEntry {
  std::string section;      ///< The top-level folder.
  std::string name;         ///< Its path from the cache's root.
  std::uint64_t bytes = 0;  ///< Files with several links count where they are met first.
  fs::file_time_type last_used;
};

/// The most recently used first. It walks every folder, so it may take seconds.
std::vector<CacheEntry> list_entries(const Cache& cache);

/// Removes those used longest ago until the rest fit, and returns them. Throws Error if a build is running.
std::vector<CacheEntry> prune(const Cache& cache, std::uint64_t limit);

}  // namespace wheelsmith::store
