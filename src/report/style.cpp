#include "report/style.hpp"

#include <utility>
#include "base/format.hpp"
#include "base/scanner.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"

namespace wheelsmith::report {
namespace {

size_t visible_width(std::string_view text) {
  size_t width = 0;
  for (Scanner in(text); !in.done(); in.take(1)) {
    if (in.accept("\x1B[")) {
      in.take_until("m");
    } else if ((static_cast<unsigned char>(in.peek()) & 0xC0U) != 0x80) {
      ++width;
    }
  }
  return width;
}

}  // namespace

std::string Style::paint(std::string_view code, std::string_view text) const {
  return colour ? fmt("\x1B[{}m{}\x1B[0m", code, text) : std::string(text);
}

std::string table(const std::vector<Strings>& rows, const Style& style) {
  std::vector<size_t> widths(rows.front().size());
  for (const Strings& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], visible_width(row[i]));
  }
  std::string text;
  for (const Strings& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i)
      line += row[i] + std::string(widths[i] + 2 - visible_width(row[i]), ' ');
    line.erase(line.find_last_not_of(' ') + 1);
    text += (&row == rows.data() ? style.bold(line) : line) + "\n";
  }
  return text;
}

size_t width_of(std::string_view text) {
  size_t width = 0;
  for (const std::string_view line : lines(text)) width = std::max(width, visible_width(line));
  return width;
}

std::string wrapped(std::string_view line, std::string_view first_margin, std::string_view margin,
                    size_t width) {
  std::string text;
  std::string current(first_margin);
  bool has_words = false;
  for (const std::string& word : words(printable(line))) {
    // GitHub Actions would obey a line that starts with "::" as a workflow command.
    if (has_words && !word.starts_with("::") && visible_width(current) + 1 + visible_width(word) > width) {
      text += std::exchange(current, margin) + "\n";
      has_words = false;
    }
    current += (std::exchange(has_words, true) ? " " : "") + word;
  }
  return text + current + "\n";
}

std::string indented(std::string_view text, std::string_view margin) {
  std::string result;
  for (const std::string_view line : lines(text)) {
    std::string shown = fmt("{}{}", margin, printable(replace_all(line, "\t", "    ")));
    // GitHub Actions would obey such a line as a workflow command.
    if (trim(shown).starts_with("::")) shown.insert(shown.find("::"), "\\");
    result += shown + "\n";
  }
  return result;
}

}  // namespace wheelsmith::report
