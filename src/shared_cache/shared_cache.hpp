#pragma once

#include <chrono>
#include <functional>
#include <mutex>

#include "shared_cache/object_store.hpp"
#include "shared_cache/traffic.hpp"

namespace wheelsmith::shared_cache {

/// A store that other machines use too, and that is trusted neither to be there nor to keep its bytes. A
/// failure or a damaged entry is only counted, and reads as a miss. Any number of threads may call it.
class SharedCache {
 public:
  SharedCache(std::unique_ptr<ObjectStore> store, std::string address, bool is_read_only);

  /// It has no credentials.
  const std::string& address() const { return address_; }
  bool is_read_only() const { return is_read_only_; }

  /// A key may be any bytes.
  std::optional<std::string> get(std::string_view key, Traffic& traffic);
  /// Returns whether it was stored.
  bool put(std::string_view key, std::string_view value, bool overwrites, Traffic& traffic);
  /// Call it once, at the end of a run. Throws Error if a folder cannot be tidied.
  void close(bool trims);

 private:
  /// Keeps a store that is down from costing each compile a timeout.
  struct CircuitBreaker {
    int failures_in_a_row = 0;
    std::chrono::steady_clock::time_point closed_until;
    std::string error;
  };

  void attempt(CircuitBreaker& breaker, std::int64_t& failures, Traffic& traffic,
               const std::function<void()>& request);

  std::unique_ptr<ObjectStore> store_;
  std::string address_;
  bool is_read_only_;
  std::mutex mutex_;  ///< It also guards the callers' traffic.
  CircuitBreaker reading_;
  CircuitBreaker writing_;
};

}  // namespace wheelsmith::shared_cache
