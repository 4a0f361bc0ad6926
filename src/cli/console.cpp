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

std::string bar(std::string_view what, std::uint64_t done, std::uint64_t total) {
  constexpr std::uint64_t width = 20;
  const std::string label = printable(what.substr(0, 30));
  if (total == 0) return fmt("{} {}", label, human_size(done));
  const std::uint64_t filled = std::min(done, total) * width / total;
  return fmt("{} [{}{}] {} of {}", label, std::string(filled, '#'), std::string(width - filled, ' '),
             human_size(done), human_size(total));
}

}  // namespace

Console::Console()
    : style_(style_for(STDOUT_FILENO)),
      error_style_(style_for(STDERR_FILENO)),
      draws_bars_(is_terminal(STDERR_FILENO)) {}

void Console::print(std::string_view report) {
  write_error_stream("", false);
  if (std::fwrite(report.data(), 1, report.size(), stdout) != report.size() || std::fflush(stdout) != 0) {
    sys::fail_with_errno("write to", "standard output");
  }
}

void Console::say(std::string_view line) { write_error_stream(report::indented(line, ""), false); }

void Console::complain(std::string_view message) {
  write_error_stream(error_style_.red("error:") + " " + report::indented(message, ""), false);
}

void Console::advance(std::string_view what, std::uint64_t done, std::uint64_t total) {
  if (draws_bars_) write_error_stream(done == total ? "" : bar(what, done, total), done != total);
}

void Console::write_error_stream(const std::string& text, bool is_bar) {
  const std::scoped_lock lock(mutex_);
  if (is_bar && bar_showing_ && Clock::now() - last_drawn_ < std::chrono::milliseconds(100)) return;
  std::fputs(((bar_showing_ ? "\r\x1B[K" : "") + text).c_str(), stderr);
  bar_showing_ = is_bar;
  last_drawn_ = Clock::now();
}

}  // namespace wheelsmith::cli
