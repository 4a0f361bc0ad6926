#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "base/progress.hpp"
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

 private:
  using Clock = std::chrono::steady_clock;

  void write_line(const std::string& text);
  /// Replaces the bar, if one is showing. The mutex must be held.
  void draw(const std::string& text, bool is_bar);

  report::Style style_;
  report::Style error_style_;
  bool draws_bars_;
  std::mutex mutex_;
  bool bar_showing_ = false;
  Clock::time_point last_drawn_;
  /// When each bar was first moved, and how far it then was.
  std::map<std::string, std::pair<Clock::time_point, std::uint64_t>, std::less<>> starts_;
};

}  // namespace wheelsmith::cli
