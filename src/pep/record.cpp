#include "pep/record.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/scanner.hpp"

namespace wheelsmith::pep {
namespace {

std::string read_cell(Scanner& in, size_t row) {
  std::string cell;
  for (bool first = true; in.accept("\""); first = false) {
    if (!first) cell += '"';  // Two quotes in a row stand for one.
    cell += in.take_until("\"");
    if (!in.accept("\"")) fail("line {}: a quote is never closed", row);
  }
  return cell.append(in.take_while([](char c) { return c != ',' && c != '\r' && c != '\n'; }));
}

std::string quoted(const std::string& cell) {
  if (cell.find_first_of(",\"\r\n") == std::string::npos) return cell;
  return '"' + replace_all(cell, "\"", "\"\"") + '"';
}

}  // namespace

std::vector<RecordRow> parse_record(std::string_view text) {
  std::vector<RecordRow> rows;
  const auto line_count = static_cast<size_t>(std::ranges::count(text, '\n')) + 1;
  rows.reserve(std::min<size_t>({line_count, text.size() / 4, limits::members}));
  Scanner in(text);
  for (size_t line = 1; !in.done(); ++line) {
    Strings cells = {read_cell(in, line)};
    constexpr size_t most_cells = 100;
    while (cells.size() < most_cells && in.accept(",")) cells.push_back(read_cell(in, line));
    in.accept("\r");
    in.accept("\n");
    if (cells == Strings{""}) continue;
    if (cells.size() != 3) fail("line {}: {} fields instead of path, hash and size", line, cells.size());
    if (rows.size() == limits::members) fail("it has more rows than the limit of {}", limits::members);
    rows.push_back({.path = cells[0], .hash = cells[1], .size = cells[2]});
  }
  return rows;
}

std::string format_record(const std::vector<RecordRow>& rows) {
  std::string text;
  for (const RecordRow& row : rows) text += fmt("{},{},{}\n", quoted(row.path), row.hash, row.size);
  return text;
}

}  // namespace wheelsmith::pep
