#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace wheelsmith::sys {

/// Hands copies of blocks, in order, to a consumer on a thread of its own. The consumer must not throw.
/// Once the relay is destroyed, it has had them all.
class Relay {
 public:
  explicit Relay(std::function<void(std::string_view)> consume);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  /// Waits if the consumer is far behind.
  void pass(std::string_view block);

 private:
  void send();
  void receive(const std::function<void(std::string_view)>& consume);

  std::string filling_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> full_;
  std::vector<std::string> spare_;
  bool is_closed_ = false;
  std::jthread thread_;  ///< Last, so that it starts after the rest and is joined before them.
};

}  // namespace wheelsmith::sys
