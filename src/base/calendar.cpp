#include "base/calendar.hpp"

#include <array>
#include <ctime>

#include "base/glob.hpp"
#include "base/scanner.hpp"

namespace wheelsmith {

std::tm parts_of(std::int64_t time) {
  const std::time_t moment = time;
  std::tm parts = {};
  gmtime_r(&moment, &parts);
  return parts;
}

std::int64_t seconds_now() { return std::time(nullptr); }

std::string compact_date(std::int64_t time) {
  return replace_all(split_once(iso_time(time), "T").first, "-", "");
}

std::string iso_time(std::int64_t time) {
  const std::tm parts = parts_of(time);
  std::array<char, 32> text = {};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

std::optional<std::int64_t> parse_iso_time(const std::string& text) {
  std::tm parts = {};
  if (!strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts)) return std::nullopt;
  return timegm(&parts);
}

std::string date_in(std::string_view text) {
  for (Scanner in(text); !in.done(); in.take(1)) {
    if (const std::string_view digits = in.take_while(is_digit); matches("20??[01]?[0-3]?*", digits))
      return std::string(digits.substr(0, 8));
  }
  return "";
}

}  // namespace wheelsmith
