#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/lists.hpp"

namespace wheelsmith {

// These ignore the locale, unlike <cctype>.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_alphanumeric(char c) { return is_digit(c) || is_letter(c); }
constexpr bool is_word_character(char c) { return is_alphanumeric(c) || c == '_'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);
std::string lower(std::string_view text);
std::string upper(std::string_view text);
bool is_hexadecimal(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Keeps empty parts: "a::b" has three, and "" has one.
Strings split(std::string_view text, char separator);
/// The items of an option that may be repeated or comma-separated.
Strings split_commas(const Strings& values);
/// The text before and after the first separator; without one, all of it and nothing.
std::pair<std::string_view, std::string_view> split_once(std::string_view text, std::string_view separator);
/// Splits at white space.
Strings words(std::string_view text);
/// Without their LF or CRLF ends.
std::vector<std::string_view> lines(std::string_view text);
std::string last_lines(std::string_view text, size_t count);
std::string join(const Strings& parts, std::string_view separator);
/// Adds an item to a list such as the value of PATH, which may be empty so far.
void append_item(std::string& list, char separator, std::string_view item);

/// For paths with forward slashes, as in archives.
std::string_view base_name(std::string_view path);
std::string_view folder_of(std::string_view path);

/// Empty unless the text is all decimal digits and fits.
std::optional<std::uint64_t> parse_number(std::string_view text);
/// {2, 28} for "2.28". Stops at the first part that is no number. Results compare as versions do.
std::vector<std::uint64_t> dotted_numbers(std::string_view text);
/// The inverse.
std::string dotted(const std::vector<std::uint64_t>& numbers);
/// Whether `version` is of the series `wanted`, as "13.0.88" and "13.0+x" are of "13" and "13.0". An empty
/// series takes all.
bool is_of_series(std::string_view version, std::string_view wanted);
/// In characters, for UTF-8.
size_t length_of(std::string_view text);

std::string hex(std::string_view bytes);
/// One word for a POSIX shell, whatever the text holds.
std::string shell_quote(std::string_view text);

}  // namespace wheelsmith
