#include "base/text.hpp"

#include <algorithm>
#include <charconv>

namespace wheelsmith {

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view without_bom(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string upper(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return result;
}

bool is_hexadecimal(std::string_view text) {
  return lower(text).find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = text.find(from); !from.empty() && at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  for (size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.emplace_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.emplace_back(text);
  return parts;
}

Strings split_commas(const Strings& values) {
  return values.empty() ? values : split(join(values, ","), ',');
}

std::pair<std::string_view, std::string_view> split_once(std::string_view text, std::string_view separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + separator.size())};
}

Strings words(std::string_view text) {
  Strings found;
  for (text = trim(text); !text.empty(); text = trim(text.substr(found.back().size()))) {
    found.emplace_back(text.begin(), std::ranges::find_if(text, is_space));
  }
  return found;
}

std::vector<std::string_view> lines(std::string_view text) {
  std::vector<std::string_view> found;
  while (!text.empty()) {
    auto [line, rest] = split_once(text, "\n");
    if (line.ends_with('\r')) line.remove_suffix(1);
    found.push_back(line);
    text = rest;
  }
  return found;
}

std::string last_lines(std::string_view text, size_t count) {
  const auto all = lines(trim(text));
  return join({all.end() - static_cast<std::ptrdiff_t>(std::min(count, all.size())), all.end()}, "\n");
}

void append_item(std::string& list, char separator, std::string_view item) {
  if (!list.empty()) list += separator;
  list += item;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view folder_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? std::string_view() : path.substr(0, slash);
}

std::optional<std::uint64_t> parse_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || stop != text.end()) return std::nullopt;
  return number;
}

std::vector<std::uint64_t> dotted_numbers(std::string_view text) {
  std::vector<std::uint64_t> numbers;
  for (const std::string& part : split(text, '.')) {
    const auto number = parse_number(part);
    if (!number) break;
    numbers.push_back(*number);
  }
  return numbers;
}

std::string hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string result;
  for (const unsigned char byte : bytes) {
    result += digits[byte / 16];
    result += digits[byte % 16];
  }
  return result;
}

std::string shell_quote(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_word_character(c) || std::string_view("+,-./:=@").contains(c);
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return "'" + replace_all(text, "'", "'\\''") + "'";
}

std::string dotted(const std::vector<std::uint64_t>& numbers) {
  return join(mapped(numbers, [](std::uint64_t number) { return std::to_string(number); }), ".");
}

bool is_of_series(std::string_view version, std::string_view wanted) {
  return wanted.empty() || (version.starts_with(wanted) &&
                            (version.size() == wanted.size() || !is_digit(version[wanted.size()])));
}

size_t length_of(std::string_view text) {
  return static_cast<size_t>(
      std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0U) != 0x80; }));
}

}  // namespace wheelsmith
