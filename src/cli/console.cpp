#include "cli/console.hpp"

#include <unistd.h>

#include <cstdio>

#include "base/format.hpp"
#include "base/wording.hpp"
#include "sys/file.hpp"
#include "sys/host.hpp"

namespace wheelsmith::cli {
namespace {

bool is_terminal(int descriptor) { return isatty(descriptor) != 0 && sys::variable("TERM") != "dumb"; }

report::Style style_for(int descriptor) {
  return {.colour = is_terminal(descriptor) && sys::variable("NO_COLOR").empty()};
}

std::string bar(std::string_view what, std::uint64_t done, std::uint64_t total, std::uint64_t seconds_left) {
  constexpr std::uint64_t width = 20;
  const std::string label = printable(what.substr(0, 30));
  if (total == 0) return fmt("{} {}", label, human_size(done));
  const std::uint64_t filled = std::min(done, total) * width / total;
  return fmt("{} [{}{}] {} of {}, {} left", label, std::string(filled, '#'), std::string(width - filled, ' '),
             human_size(done), human_size(total),
             seconds_left < 100 ? fmt("{} s", seconds_left) : fmt("{} min", (seconds_left + 30) / 60));
}

}  // namespace

Console::Console()
    : style_(style_for(STDOUT_FILENO)),
      error_style_(style_for(STDERR_FILENO)),
      draws_bars_(is_terminal(STDERR_FILENO)) {}

void Console::print(std::string_view report) {
  write_line("");
  if (std::fwrite(report.data(), 1, report.size(), stdout) != report.size() || std::fflush(stdout) != 0) {
    sys::fail_with_errno("write to", "standard output");
  }
}

void Console::say(std::string_view line) { write_line(report::indented(line, "")); }

void Console::complain(std::string_view message) {
  write_line(error_style_.red("error:") + " " + report::indented(message, ""));
}

void Console::advance(std::string_view what, std::uint64_t done, std::uint64_t total) {
  using namespace std::chrono_literals;
  if (!draws_bars_) return;
  const std::scoped_lock lock(mutex_);
  if (done == total) {
    starts_.erase(std::string(what));
    if (bar_showing_) draw("", false);
    return;
  }
  const auto [started, done_then] = starts_.try_emplace(std::string(what), Clock::now(), done).first->second;
  const std::chrono::duration<double> spent = Clock::now() - started;
  // Work that is over in a blink needs no bar.
  if (spent < 200ms || Clock::now() - last_drawn_ < 100ms || done <= done_then) return;
  const double left = total < done ? 0
                                   : spent.count() * static_cast<double>(total - done) /
                                         static_cast<double>(done - done_then);
  draw(bar(what, done, total, static_cast<std::uint64_t>(left) + 1), true);
}

void Console::write_line(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  draw(text, false);
}

void Console::draw(const std::string& text, bool is_bar) {
  std::fputs(((bar_showing_ ? "\r\x1B[K" : "") + text).c_str(), stderr);
  bar_showing_ = is_bar;
  last_drawn_ = Clock::now();
}

}  // namespace wheelsmith::cli
