#include "pep/headers.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

namespace wheelsmith::pep {
namespace {

bool is_field_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) { return c > ' ' && c < '\x7F'; });
}

/// With its end, which may be LF, CRLF or a lone CR.
std::string_view first_line(std::string_view text) {
  const size_t end = text.find_first_of("\r\n");
  if (end == std::string_view::npos) return text;
  return text.substr(0, end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
}

std::string_view without_line_end(std::string_view line) {
  return line.substr(0, line.find_first_of("\r\n"));
}

}  // namespace

Headers::Headers(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = first_line(text);
    const auto [name, value] = split_once(line, ":");
    if ((line[0] == ' ' || line[0] == '\t') && !entries_.empty()) {
      entries_.back().value += fmt("\n{}", without_line_end(line));
      entries_.back().written += line;
    } else if (line.contains(':') && is_field_name(name)) {
      entries_.push_back(
          {.name = std::string(name), .value = std::string(trim(value)), .written = std::string(line)});
    } else {
      break;
    }
    text.remove_prefix(line.size());
  }
  rest_ = text;
}

Strings Headers::all(std::string_view name) const {
  const std::string wanted = lower(name);
  Strings values;
  for (const Entry& entry : entries_) {
    if (lower(entry.name) == wanted) values.push_back(entry.value);
  }
  return values;
}

std::optional<std::string> Headers::first(std::string_view name) const {
  const Strings values = all(name);
  return values.empty() ? std::nullopt : std::optional(values.front());
}

std::string_view Headers::stray_line() const { return without_line_end(rest_); }

std::string_view Headers::body() const {
  return std::string_view(rest_).substr(stray_line().empty() ? first_line(rest_).size() : 0);
}

void Headers::set(std::string_view name, const Strings& values) {
  const auto is_named = [&](const Entry& entry) { return lower(entry.name) == lower(name); };
  const bool crlf = !entries_.empty() && entries_.front().written.ends_with("\r\n");
  const char* line_end = crlf ? "\r\n" : "\n";
  if (!entries_.empty() && !std::string_view("\r\n").contains(entries_.back().written.back()))
    entries_.back().written += line_end;

  const auto position = std::ranges::find_if(entries_, is_named) - entries_.begin();
  std::erase_if(entries_, is_named);
  const auto added = mapped(values, [&](const std::string& value) {
    return Entry{
        .name = std::string(name), .value = value, .written = fmt("{}: {}{}", name, value, line_end)};
  });
  entries_.insert(entries_.begin() + position, added.begin(), added.end());
}

std::string Headers::text() const { return join(mapped(entries_, &Entry::written), "") + rest_; }

}  // namespace wheelsmith::pep
