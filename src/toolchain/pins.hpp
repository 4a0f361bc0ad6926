#pragma once

#include <map>
#include <mutex>

#include "base/value.hpp"

namespace wheelsmith::toolchain {

/// The exact packages that each request to conda, or to Debian, stands for. For any number of threads.
class Pins {
 public:
  /// Returns null if the request is not pinned.
  Value packages_for(const std::string& request) const { return all()[request]; }

  void record(const std::string& request, Value packages) {
    const std::scoped_lock lock(mutex_);
    packages_[request] = std::move(packages);
  }

  /// Returns a table, as a lock holds it.
  Value all() const {
    const std::scoped_lock lock(mutex_);
    return Value::table(mapped(packages_, [](const auto& pin) { return Field{pin.first, pin.second}; }));
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Value> packages_;
};

}  // namespace wheelsmith::toolchain
