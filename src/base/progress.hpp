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

/// Shows a task as running, however it ends.
class Watch {
 public:
  Watch(Progress& progress, std::string task, std::string_view stage, const std::string& log)
      : progress_(&progress), task_(std::move(task)) {
    progress_->watch(task_, stage, log);
  }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { progress_->unwatch(task_); }

 private:
  Progress* progress_;
  std::string task_;
};

}  // namespace wheelsmith
