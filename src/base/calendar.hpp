#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>

// Times are seconds since 1970, in UTC.

namespace wheelsmith {

/// The earliest that a zip archive can record.
constexpr std::int64_t start_of_1980 = 315'532'800;

std::int64_t seconds_now();
std::tm parts_of(std::int64_t time);
/// "20260602"
std::string compact_date(std::int64_t time);
/// "2026-06-02T03:04:05Z"
std::string iso_time(std::int64_t time);
/// The inverse, to the second. Empty for any other text.
std::optional<std::int64_t> parse_iso_time(const std::string& text);
/// The first run of digits that starts with a date of this century, as that date; or empty.
std::string date_in(std::string_view text);

}  // namespace wheelsmith
