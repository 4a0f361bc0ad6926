#include "base/html.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "report/diff_outline.hpp"
#include "report/diff_report.hpp"

namespace wheelsmith::report {
namespace {

Html styled(std::string_view name, const std::string& style_class, const Html& content) {
  return Html::element(name, content, {{"class", style_class}});
}

Html highlights_html(const std::vector<Highlight>& highlights) {
  Html items;
  for (const Highlight& line : highlights) {
    Html item = line.text;
    for (const std::string& subject : line.subjects)
      item += Html(&subject == line.subjects.data() ? ": " : ", ") + Html::element("code", subject);
    if (line.more_subjects > 0) item += fmt(" and {} more", line.more_subjects);
    const char* level = line.level == Highlight::Level::Loss ? "lost" : "warning";
    items += line.level == Highlight::Level::Plain
                 ? Html::element("li", item)
                 : styled("li", level, Html::element("b", level) + " " + item);
  }
  return highlights.empty() ? Html() : styled("ul", "highlights", items);
}

/// Each cell carries its column's name, which a narrow screen shows in place of the table's head.
Html cells_html(const Strings& cells, const Strings& columns, const Html& name) {
  Html html;
  for (size_t i = 0; i + 1 < cells.size(); ++i)
    html += Html::element("td", cells[i],
                          {{"data-column", columns[i]}, {"class", cells[i].size() > 32 ? "long" : "figure"}});
  return html + styled("td", "name", name);
}

/// The rows of a template's instances show while its name is open.
Html group_html(const DiffTable::Row& row, const Strings& columns) {
  const Html name = Html::element("code", row.cells.back());
  Html rows = Html::element(
      "tr",
      cells_html(row.cells, columns,
                 row.members.empty() ? name : Html::element("details", Html::element("summary", name))));
  for (const Strings& member : row.members)
    rows += styled("tr", "member", cells_html(member, columns, Html::element("code", member.back())));
  if (row.more_members > 0)
    rows += styled("tr", "member",
                   Html::element("td", fmt("and {} more", row.more_members),
                                 {{"colspan", std::to_string(columns.size())}}));
  return Html::element("tbody", rows);
}

Html table_html(const DiffTable& table) {
  constexpr size_t most_open_rows = 20;
  Html head;
  for (const std::string& column : table.columns) head += Html::element("th", column);
  Html rows = Html::element("thead", Html::element("tr", head));
  for (const DiffTable::Row& row : table.rows) rows += group_html(row, table.columns);
  const Html more = table.more_rows == 0
                        ? Html()
                        : styled("p", "dim", fmt("and {} more, which --format json lists", table.more_rows));
  Html::Attributes attributes = {{"class", "table"}};
  if (table.rows.size() <= most_open_rows) attributes.emplace_back("open", "");
  const Html title =
      Html(table.title) + " " + styled("span", "dim", std::to_string(table.rows.size() + table.more_rows));
  return Html::element("details", Html::element("summary", title) + Html::element("table", rows) + more,
                       attributes);
}

}  // namespace

std::string diff_html(const compare::Difference& difference) {
  const DiffOutline outline = DiffOutline::of(difference, {.rows = 200, .members = 12, .name_length = 320});
  Html body = Html::element("h1", "What changed") + highlights_html(outline.highlights);
  for (const auto& [pair, highlights, tables] : outline.pairs) {
    Html section = Html::element("h2", pair->newer.file) +
                   styled("p", "dim", "Compared with " + pair->older.file) + highlights_html(highlights);
    for (const DiffTable& table : tables) section += table_html(table);
    body += Html::element("section", section);
  }
  return Html::page("wheelsmith diff", shipped("src/report/diff.css"), body);
}

}  // namespace wheelsmith::report
