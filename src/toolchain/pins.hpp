#pragma once

#include <map>
#include <mutex>

#include "base/lists.hpp"

namespace wheelsmith::toolchain {

/// The exact conda packages that each request for an environment stands for. For any number of threads.
class Pins {
 public:
  /// Empty if the request is not pinned.
  Strings packages_for(const std::string& request) const {
    const std::scoped_lock lock(mutex_);
    return packages_.contains(request) ? packages_.at(request) : Strings();
  }

  void record(const std::string& request, Strings packages) {
    const std::scoped_lock lock(mutex_);
    packages_[request] = std::move(packages);
  }

  std::map<std::string, Strings> all() const {
    const std::scoped_lock lock(mutex_);
    return packages_;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Strings> packages_;
};

}  // namespace wheelsmith::toolchain
