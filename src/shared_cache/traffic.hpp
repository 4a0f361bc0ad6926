#pragma once

#include <cstdint>
#include <string>

namespace wheelsmith::shared_cache {

/// What one compile got from the shared cache and gave to it, in entries. An object takes up to three.
struct Traffic {
  std::string address;  ///< It has no credentials, and is empty if there is no shared cache.
  std::int64_t fetched = 0;
  std::int64_t stored = 0;
  std::uint64_t bytes_fetched = 0;
  std::uint64_t bytes_stored = 0;
  std::int64_t damaged = 0;
  /// These two also count the requests that were not sent, because the store had just failed.
  std::int64_t failed_reads = 0;
  std::int64_t failed_writes = 0;
  std::string error;  ///< The first one.
};

}  // namespace wheelsmith::shared_cache
