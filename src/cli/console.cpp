#include "cli/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdio>
#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"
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

winsize terminal_size() {
  winsize size = {};
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg): there is no other way to ask.
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return {.ws_row = 24, .ws_col = 80};
  return size;
}

/// The text as rows of the terminal. Other scripts may take two columns for a character, so only ASCII stays.
Strings rows_of(std::string_view text, size_t width) {
  std::string plain = printable(replace_all(text, "\t", " "));
  std::ranges::replace_if(plain, [](char c) { return static_cast<unsigned char>(c) >= 0x80; }, '?');
  Strings rows;
  for (size_t at = 0; at < plain.size(); at += width) rows.push_back(plain.substr(at, width));
  return rows;
}

}  // namespace

Console::Console()
    : style_(style_for(STDOUT_FILENO)),
      error_style_(style_for(STDERR_FILENO)),
      draws_bars_(is_terminal(STDERR_FILENO)) {}

void Console::print(std::string_view report) {
  {
    const std::scoped_lock lock(mutex_);
    bar_.clear();
    draw("");
  }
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
    if (!std::exchange(bar_, "").empty()) draw("");
    return;
  }
  const auto [started, done_then] = starts_.try_emplace(std::string(what), Clock::now(), done).first->second;
  const std::chrono::duration<double> spent = Clock::now() - started;
  // Work that is over in a blink needs no bar.
  if (spent < 200ms || Clock::now() - last_drawn_ < 100ms || done <= done_then) return;
  const double left = total < done ? 0
                                   : spent.count() * static_cast<double>(total - done) /
                                         static_cast<double>(done - done_then);
  bar_ = bar(what, done, total, static_cast<std::uint64_t>(left) + 1);
  draw("");
}

void Console::watch(const std::string& task, std::string_view stage, const std::string& log) {
  if (!draws_bars_ && !streams_logs_) return;
  const std::scoped_lock lock(mutex_);
  tasks_.insert_or_assign(task, WatchedTask(stage, log));
  if (!ticker_.joinable()) ticker_ = std::jthread([this](const std::stop_token& stop) { tick(stop); });
  draw("");
}

void Console::unwatch(const std::string& task) {
  const std::scoped_lock lock(mutex_);
  if (auto ended = tasks_.extract(task)) draw(follow(task, ended.mapped()));
}

void Console::tick(const std::stop_token& stop) {
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  while (!never.wait_for(lock, stop, std::chrono::milliseconds(250), [&] { return stop.stop_requested(); })) {
    std::string text;
    for (auto& [name, task] : tasks_) text += follow(name, task);
    if (!tasks_.empty()) draw(text);
  }
}

std::string Console::follow(const std::string& name, WatchedTask& task) const {
  std::string text;
  for (const std::string& line : task.read_new_lines()) {
    if (streams_logs_) text += report::indented(fmt("{} | {}", name, line), "");
  }
  return text;
}

void Console::write_line(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  bar_.clear();
  draw(text);
}

void Console::draw(const std::string& text) {
  Strings live;
  if (draws_bars_) {
    // A row that wrapped or scrolled away could not be erased again.
    const winsize size = terminal_size();
    const size_t width = std::max<size_t>(size.ws_col, 2) - 1;
    for (const auto& [name, task] : tasks_) {
      live.push_back(rows_of(fmt("{}  {}", name, task.status()), width).front());
      for (const std::string& row : rows_of(fmt("  log: {}", task.log()), width))
        live.push_back(error_style_.dim(row));
    }
    if (!bar_.empty()) live.push_back(rows_of(bar_, width).front());
    live.resize(std::min<size_t>(live.size(), std::max<size_t>(size.ws_row, 2) - 1));
  }
  std::string erase = live_lines_ == 0 ? "" : "\r\x1B[K";
  for (size_t i = 1; i < live_lines_; ++i) erase += "\x1B[A\x1B[K";
  std::fputs((erase + text + join(live, "\n")).c_str(), stderr);
  live_lines_ = live.size();
  last_drawn_ = Clock::now();
}

}  // namespace wheelsmith::cli
