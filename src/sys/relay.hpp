#pragma once

#include <functional>
#include <future>
#include <string>

namespace wheelsmith::sys {

/// Hands copies of blocks, in order, to a consumer on another thread. The consumer must not throw.
/// Once the relay is destroyed, it has had them all.
class Relay {
 public:
  explicit Relay(std::function<void(std::string_view)> consume) : consume_(std::move(consume)) {}
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  /// Waits if the consumer is behind.
  void pass(std::string_view block);

 private:
  std::function<void(std::string_view)> consume_;
  std::string filling_;
  std::string sent_;
  std::future<void> consumed_;  ///< It is ready once the consumer is done with `sent_`.
};

}  // namespace wheelsmith::sys
