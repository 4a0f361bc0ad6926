#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wheelsmith {

/// Where long work reports how it is going. Safe to call from any thread. This base class drops everything.
class Progress {
 public:
  virtual ~Progress() = default;
  virtual void say(std::string_view /*line*/) {}
  /// `total` is 0 while unknown. `done == total` ends the bar.
  virtual void advance(std::string_view /*what*/, std::uint64_t /*done*/, std::uint64_t /*total*/) {}
  /// Shows a task at a stage, with what is added to its log from now on, until `unwatch`.
  virtual void watch(const std::string& /*task*/, std::string_view /*stage*/, const std::string& /*log*/) {}
  virtual void unwatch(const std::string& /*task*/) {}
};

}  // namespace wheelsmith
