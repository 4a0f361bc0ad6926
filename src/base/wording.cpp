#include "base/wording.hpp"

#include <algorithm>
#include <boost/nowide/utf/utf.hpp>
#include <numeric>
#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"

namespace wheelsmith {
namespace {

/// Two swapped neighbours count as one edit.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::ranges::iota(row, 0);
  std::vector<size_t> above = row;
  for (size_t i = 1; i <= from.size(); ++i) {
    const std::vector<size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (size_t j = 1; j < row.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

/// An abbreviation, or a word with an ending added, is many edits away, but is what was meant.
size_t keystrokes(std::string_view word, std::string_view candidate) {
  const std::string typed = lower(word);
  const std::string valid = lower(candidate);
  const bool one_starts_the_other =
      valid.starts_with(typed) || (valid.size() > 3 && typed.starts_with(valid));
  const size_t distance = edit_distance(typed, valid);
  // Two letters that changed places, as in "pipy", are one slip however far apart they are.
  if (distance == 2 && std::ranges::is_permutation(typed, valid)) return 1;
  return typed.size() > 2 && one_starts_the_other
             ? std::min<size_t>(distance, typed.size() > valid.size() ? 2 : 1)
             : distance;
}

/// Steps over one character. Empty if the bytes are not UTF-8.
std::optional<char32_t> take_character(std::string_view& text) {
  namespace utf = boost::nowide::utf;
  const char* next = text.begin();
  const char32_t code = utf::utf_traits<char>::decode(next, text.end());
  text = {next, text.end()};
  return utf::is_valid_codepoint(code) ? std::optional(code) : std::nullopt;
}

bool is_control(char32_t code) {
  const bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || reorders || code == 0xFFFE || code == 0xFFFF;
}

}  // namespace

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string abridged(const Strings& items, size_t most) {
  if (items.size() <= most) return join(items, ", ");
  const Strings first(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(most));
  return fmt("{} and {} more", join(first, ", "), items.size() - most);
}

std::string human_size(std::uint64_t bytes) {
  if (bytes < 1000) return fmt("{} B", bytes);
  auto amount = static_cast<double>(bytes) / 1000;
  for (const char* unit : {"kB", "MB"}) {
    if (amount < 1000) return fmt("{:.1f} {}", amount, unit);
    amount /= 1000;
  }
  return fmt("{:.2f} GB", amount);
}

std::string nearest(std::string_view word, const Strings& candidates) {
  const auto best = std::ranges::min_element(
      candidates, {}, [&](const std::string& candidate) { return keystrokes(word, candidate); });
  return best == candidates.end() ? "" : *best;
}

std::string close_to(std::string_view word, const Strings& candidates) {
  const std::string best = nearest(word, candidates);
  return keystrokes(word, best) <= std::max<size_t>(word.size() / 3, 1) ? best : "";
}

std::string did_you_mean(std::string_view word, const Strings& candidates) {
  const std::string best = close_to(word, candidates);
  return best.empty() ? "" : fmt("did you mean '{}'? ", best);
}

std::string suggest(std::string_view word, const Strings& candidates) {
  if (candidates.empty()) return "there is nothing to choose from";
  const std::string question = did_you_mean(word, candidates);
  return fmt("{}{} here: {}", question, question.empty() ? "valid" : "Valid", abridged(candidates, 20));
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    std::string_view rest = text;
    const auto code = take_character(rest);
    const bool plain = code && !is_control(*code);
    result += plain ? std::string(text.begin(), rest.begin()) : "\\x" + hex(text.substr(0, 1));
    text = plain ? rest : text.substr(1);
  }
  return result;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_character(text)) return false;
  }
  return true;
}

}  // namespace wheelsmith
