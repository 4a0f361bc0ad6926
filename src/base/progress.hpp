#pragma once

#include <cstdint>
#include <string_view>

namespace wheelsmith {

/// Where long work reports how it is going. Safe to call from any thread. This base class drops everything.
class Progress {
 public:
  virtual ~Progress() = default;
  virtual void say(std::string_view /*line*/) {}
  /// `total` is 0 while unknown. `done == total` ends the bar.
  virtual void advance(std::string_view /*what*/, std::uint64_t /*done*/, std::uint64_t /*total*/) {}
};

}  // namespace wheelsmith
