#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "sys/path.hpp"

namespace wheelsmith::compile {

/// What the compile cache did for one build.
struct CacheUse {
  std::int64_t hits = 0;
  std::int64_t misses = 0;
  /// The compiles that it could not store, by ccache's name for the reason.
  std::map<std::string, std::int64_t> uncached;

  std::int64_t uncached_total() const;
  /// From ccache's log of statistics, which may be missing.
  static CacheUse read(const fs::path& log);
};

}  // namespace wheelsmith::compile
