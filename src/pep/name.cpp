#include "pep/name.hpp"

#include "base/text.hpp"

namespace wheelsmith::pep {
namespace {

bool is_separator(char c) { return c == '-' || c == '_' || c == '.'; }

}  // namespace

bool is_valid_name(std::string_view name) {
  return !name.empty() && is_alphanumeric(name.front()) && is_alphanumeric(name.back()) &&
         std::ranges::all_of(name, [](char c) { return is_alphanumeric(c) || is_separator(c); });
}

std::string canonical_name(std::string_view name) {
  std::string result;
  for (const char c : lower(name)) {
    if (!is_separator(c)) {
      result += c;
    } else if (!result.ends_with('-')) {
      result += '-';
    }
  }
  return result;
}

std::string escaped_name(std::string_view name) { return replace_all(canonical_name(name), "-", "_"); }

bool is_dotted_identifier(std::string_view name) {
  const auto may_be_in_one = [](char c) {
    return is_word_character(c) || static_cast<unsigned char>(c) >= 0x80;
  };
  return std::ranges::all_of(split(name, '.'), [&](const std::string& part) {
    return !part.empty() && !is_digit(part[0]) && std::ranges::all_of(part, may_be_in_one);
  });
}

}  // namespace wheelsmith::pep
