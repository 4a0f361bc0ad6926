#include "report/diff_outline.hpp"
#include "report/diff_report.hpp"
#include "report/markdown.hpp"

namespace wheelsmith::report {
namespace {

std::string highlights_markdown(const std::vector<Highlight>& highlights) {
  std::string text;
  for (const Highlight& line : highlights) {
    text += "- ";
    if (line.level != Highlight::Level::Plain)
      text += line.level == Highlight::Level::Loss ? "**Lost.** " : "**Warning.** ";
    text += line.text;
    if (!line.subjects.empty()) text += ": " + join(mapped(line.subjects, markdown_code), ", ");
    text += line.more_subjects == 0 ? "\n" : fmt(" and {} more\n", line.more_subjects);
  }
  return text.empty() ? text : text + "\n";
}

/// Only figures and plain words stay as they are.
std::string markdown_cell(const std::string& cell) {
  const auto is_harmless = [](char c) {
    return is_alphanumeric(c) || contains(std::string_view(" .,+-"), c);
  };
  const bool is_plain =
      std::ranges::all_of(replace_all(cell, "\u2192", ""), is_harmless) && !lower(cell).contains("www.");
  return is_plain ? cell : markdown_code(cell);
}

std::string table_markdown(const DiffTable& table) {
  const auto line = [](const Strings& cells) { return "| " + join(cells, " | ") + " |\n"; };
  std::string text = line(table.columns) + line(Strings(table.columns.size(), "---"));
  for (const DiffTable::Row& row : table.rows) {
    Strings cells = mapped(row.cells, markdown_cell);
    cells.back() = markdown_code(row.cells.back());
    text += line(cells);
  }
  if (table.more_rows > 0) text += fmt("\nand {} more\n", table.more_rows);
  return fmt("<details><summary>{} ({})</summary>\n\n{}\n</details>\n\n", table.title,
             table.rows.size() + table.more_rows, text);
}

}  // namespace

std::string diff_markdown(const compare::Difference& difference) {
  // A comment on a pull request has room for 65,536 characters.
  constexpr size_t room = 60'000;
  const DiffOutline outline = DiffOutline::of(difference, {.rows = 15, .name_length = 110});
  std::string text = "## What changed\n\n";
  bool is_cut = false;
  // The summaries have the first claim on that room, and the tables get what is left.
  size_t used = text.size();
  const auto if_it_fits = [&](const std::string& part) {
    const bool fits = used + part.size() <= room;
    used += fits ? part.size() : 0;
    is_cut = is_cut || !fits;
    return fits ? part : "";
  };
  text += if_it_fits(highlights_markdown(outline.highlights));
  Strings parts = mapped(outline.pairs, [&](const PairOutline& it) {
    return if_it_fits(fmt("### {}\n\nCompared with {}:\n\n{}", markdown_code(it.pair->newer.file),
                          markdown_code(it.pair->older.file), highlights_markdown(it.highlights)));
  });
  for (size_t i = 0; i < parts.size(); ++i) {
    for (const DiffTable& table : outline.pairs[i].tables) {
      if (!parts[i].empty()) parts[i] += if_it_fits(table_markdown(table));
    }
  }
  return text + join(parts, "") +
         (is_cut ? "The rest does not fit here. `wheelsmith diff --format html` has it.\n" : "");
}

}  // namespace wheelsmith::report
