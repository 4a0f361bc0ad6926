#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "base/progress.hpp"
#include "cli/watched_task.hpp"
#include "report/style.hpp"

namespace wheelsmith::cli {

/// Reports go to standard output, and all else to standard error. Bars and colours are for terminals only.
class Console : public Progress {
 public:
  Console();

  /// Throws Error if the report cannot be written whole.
  void print(std::string_view report);
  const report::Style& style() const { return style_; }

  void say(std::string_view line) override;
  void complain(std::string_view message);
  void advance(std::string_view what, std::uint64_t done, std::uint64_t total) override;
  void watch(const std::string& task, std::string_view stage, const std::string& log) override;
  void unwatch(const std::string& task) override;

  /// From now on, what watched tasks add to their logs is shown too.
  void stream_logs() { streams_logs_ = true; }

 private:
  using Clock = std::chrono::steady_clock;

  void write_line(const std::string& text);
  // These two need the mutex to be held.
  /// Writes whole lines above the live part, which is the bar and the watched tasks, and draws that again.
  void draw(const std::string& text);
  std::string follow(const std::string& name, WatchedTask& task) const;
  void tick(const std::stop_token& stop);

  report::Style style_;
  report::Style error_style_;
  bool draws_bars_;
  std::mutex mutex_;
  bool streams_logs_ = false;
  std::string bar_;
  std::map<std::string, WatchedTask> tasks_;
  size_t live_lines_ = 0;
  Clock::time_point last_drawn_;
  /// When each bar was first moved, and how far it then was.
  std::map<std::string, std::pair<Clock::time_point, std::uint64_t>, std::less<>> starts_;
  std::jthread ticker_;  // Last, so that it stops before what it reads is gone.
};

}  // namespace wheelsmith::cli
