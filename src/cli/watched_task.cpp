#include "cli/watched_task.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/file.hpp"
#include "sys/folder.hpp"

namespace wheelsmith::cli {
namespace {

/// The "[12/40]" of ninja, or the "[ 45%]" of make and pytest; empty if the line has neither.
std::string_view progress_in(std::string_view line) {
  const size_t start = line.ends_with("%]") ? line.rfind('[') : 0;
  if (start == std::string_view::npos || !line.substr(start).starts_with('[')) return {};
  const std::string_view mark = line.substr(start, line.find(']', start) + 1 - start);
  const bool is_count = mark.find_first_not_of("[ 0123456789/%]") == std::string_view::npos &&
                        mark.find_first_of("/%") != std::string_view::npos;
  return is_count ? mark : std::string_view();
}

}  // namespace

WatchedTask::WatchedTask(std::string_view stage, fs::path log)
    : stage_(stage), log_(std::move(log)), offset_(sys::is_file(log_) ? fs::file_size(log_) : 0) {}

Strings WatchedTask::read_new_lines() {
  try {
    const sys::File file = sys::File::open(log_);
    offset_ = std::min(offset_, file.size());
    partial_line_ += file.bytes(offset_, file.size() - offset_);
    offset_ = file.size();
  } catch (const std::exception&) {
    return {};  // Watching must never end a build, not even with Interrupted: it runs in threads and
                // destructors.
  }
  Strings found = split(replace_all(replace_all(partial_line_, "\r\n", "\n"), "\r", "\n"), '\n');
  partial_line_ = found.back();
  found.pop_back();
  for (const std::string& line : found) {
    const std::string_view text = trim(line);
    const std::string_view mark = progress_in(text);
    if (!mark.empty()) progress_ = mark;
    if (!text.empty()) last_line_ = trim(text.starts_with(mark) ? text.substr(mark.size()) : text);
  }
  return found;
}

std::string WatchedTask::status() const {
  const auto seconds =
      std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - start_).count();
  Strings parts = {stage_, fmt("{}:{:02}", seconds / 60, seconds % 60), progress_, last_line_};
  std::erase(parts, "");
  return join(parts, "  ");
}

}  // namespace wheelsmith::cli
