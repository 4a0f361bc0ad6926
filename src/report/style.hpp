#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/lists.hpp"

namespace wheelsmith::report {

/// Colours text for a terminal, or leaves it alone.
struct Style {
  bool colour = false;

  std::string bold(std::string_view text) const { return paint("1", text); }
  std::string dim(std::string_view text) const { return paint("2", text); }
  std::string red(std::string_view text) const { return paint("1;31", text); }
  std::string green(std::string_view text) const { return paint("32", text); }
  std::string yellow(std::string_view text) const { return paint("33", text); }

 private:
  std::string paint(std::string_view code, std::string_view text) const;
};

/// Aligns the columns. The first row is the heading. Cells may hold colours.
std::string table(const std::vector<Strings>& rows, const Style& style);

/// What a summary has to fit in.
constexpr size_t line_width = 100;

/// How many columns the widest line takes. It may hold colours.
size_t width_of(std::string_view text);

/// Breaks a line between words, so that it fits. A word that is too long by itself, such as a path, stays
/// whole.
std::string wrapped(std::string_view line, std::string_view first_margin, std::string_view margin,
                    size_t width = line_width);

/// Makes each line printable and puts `margin` before it.
std::string indented(std::string_view text, std::string_view margin);

}  // namespace wheelsmith::report
