#include "base/text.hpp"
#include "base/wording.hpp"
#include "report/diff_outline.hpp"
#include "report/diff_report.hpp"

namespace wheelsmith::report {
namespace {

std::string highlights_text(const std::vector<Highlight>& highlights, const Style& style) {
  std::string text;
  for (const Highlight& line : highlights) {
    std::string mark = style.dim("note:   ");
    if (line.level == Highlight::Level::Loss) mark = style.red("lost:   ");
    if (line.level == Highlight::Level::Warning) mark = style.yellow("warning:");
    const std::string more = line.more_subjects == 0 ? "" : fmt(" and {} more", line.more_subjects);
    const std::string subjects = line.subjects.empty() ? "" : ": " + join(line.subjects, ", ") + more;
    text += wrapped(line.text + subjects, fmt("  {} ", mark), std::string(11, ' '));
  }
  return text;
}

std::string table_text(const DiffTable& shown, const Style& style) {
  std::vector<Strings> rows = {shown.columns};
  for (const DiffTable::Row& row : shown.rows) {
    rows.push_back(mapped(row.cells, printable));
    for (const Strings& member : row.members) {
      rows.push_back(mapped(member, [&](const std::string& cell) { return style.dim(printable(cell)); }));
      rows.back().front().insert(0, "  ");
      rows.back().back().insert(0, "  ");
    }
  }
  for (Strings& row : rows) {
    // GitHub Actions would obey a line that starts with "::" as a workflow command.
    row.front().insert(0, trim(row.front()).starts_with("::") ? "  \\" : "  ");
  }
  const std::string more = shown.more_rows == 0 ? "" : fmt("  and {} more\n", shown.more_rows);
  return fmt("\n{}\n{}{}", style.bold(shown.title), table(rows, style), more);
}

}  // namespace

std::string diff_text(const compare::Difference& difference, const Style& style) {
  const DiffOutline outline = DiffOutline::of(difference, {.rows = 10, .members = 3, .name_length = 72});
  std::string text = highlights_text(outline.highlights, style);
  if (!text.empty()) text.insert(0, style.bold("The release") + "\n");
  bool is_abridged = false;
  for (const auto& [pair, highlights, tables] : outline.pairs) {
    text += fmt("{}{}\n{}\n", text.empty() ? "" : "\n", style.bold("old " + printable(pair->older.file)),
                style.bold("new " + printable(pair->newer.file)));
    text += highlights_text(highlights, style);
    for (const DiffTable& each : tables) {
      text += table_text(each, style);
      is_abridged =
          is_abridged || each.more_rows > 0 || std::ranges::any_of(each.rows, &DiffTable::Row::more_members);
    }
  }
  return is_abridged ? text + "\n--format html shows more, and --format json lists everything.\n" : text;
}

}  // namespace wheelsmith::report
