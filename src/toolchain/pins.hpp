#pragma once

#include <map>
#include <mutex>

#include "base/value.hpp"

namespace wheelsmith::toolchain {

/// The exact conda or Debian packages that each request stands for. For any number of threads.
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

  /// A table, as a lock holds it: the packages of each request, with their hashes.
  Value debian() const {
    const std::scoped_lock lock(mutex_);
    return debian_;
  }

  void record_debian(const std::string& request, Value packages) {
    const std::scoped_lock lock(mutex_);
    debian_.set(request, std::move(packages));
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Strings> packages_;
  Value debian_ = Value::table({});
};

}  // namespace wheelsmith::toolchain
