#pragma once

#include <future>
#include <map>
#include <mutex>
#include <string>

namespace wheelsmith::pipeline {

/// Makes each thing once, however many cells ask at the same time. A failure is remembered too.
template <class Thing>
class Memo {
 public:
  template <class Make>
  const Thing& get(const std::string& key, Make make) {
    std::unique_lock lock(mutex_);
    auto [entry, is_new] = things_.try_emplace(key);
    if (is_new) entry->second = std::async(std::launch::deferred, std::move(make));
    const std::shared_future<Thing> thing = entry->second;
    lock.unlock();
    return thing.get();  // The map shares the result, so it outlives this copy.
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_future<Thing>> things_;
};

}  // namespace wheelsmith::pipeline
