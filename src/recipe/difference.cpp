#include "recipe/difference.hpp"

#include <map>

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "recipe/secrets.hpp"

namespace wheelsmith::recipe {
namespace {

std::string spelt(const Value& value) {
  if (value.kind() != Value::Kind::Table) return to_json_line(value);
  Strings fields =
      mapped(value.fields(), [](const Field& field) { return field.key + " = " + spelt(field.value); });
  std::ranges::sort(fields);
  return "{ " + join(fields, ", ") + " }";
}

/// A line for each setting, and for each item of a list, unless that is a backend's arguments.
void add_lines(const std::string& key, const Value& value, Strings& lines) {
  if (value.kind() == Value::Kind::Table) {
    for (const Field& field : value.fields())
      add_lines(key.empty() ? field.key : key + "." + field.key, field.value, lines);
  } else if (value.kind() == Value::Kind::List && !key.starts_with("build.config_settings")) {
    for (const Value& item : value.items()) lines.push_back(key + ": " + spelt(item));
  } else if (!value.is_null()) {
    lines.push_back(key + " = " + spelt(value));
  }
}

/// Paths start from either recipe's folder on both sides, since one recipe may extend the other.
Strings lines_of(const Cell& cell, const Paths& folders) {
  Value settings = cell.resolved;
  Value matrix = settings["matrix"];
  matrix.erase("python");  // That shows as cells which come or go.
  settings.set("matrix", matrix);
  for (const char* key : {"vars", "extends", "replace", "schema"}) settings.erase(key);
  settings.set("project", Value::table({{"name", Value::or_null(cell.project)},
                                        {"version", Value::or_null(cell.version)}}));
  settings.set("variant", Value::table({{"toolkit", Value::or_null(cell.variant.toolkit)},
                                        {"machine", cell.variant.machine},
                                        {"targets", mapped(cell.variant.targets, &gpu::Target::text)},
                                        {"local_version", Value::or_null(cell.variant.local_version)},
                                        {"default", cell.variant.is_default},
                                        {"channel", Value::or_null(cell.variant.channel)}}));
  Strings lines;
  add_lines("", settings, lines);
  for (const fs::path& folder : folders) {
    for (std::string& line : lines)
      line = replace_all(replace_all(line, fmt("{}/", folder), "./"), fmt("\"{}\"", folder), "\".\"");
  }
  return lines;
}

std::string without_secret(const std::string& line) {
  const auto [key, value] = split_once(line, " = \"");
  const bool is_hidden =
      !value.empty() && !key.contains(' ') && is_secret(key, value.substr(0, value.size() - 1));
  return is_hidden ? fmt("{} = {}", key, hidden_value) : line;
}

Strings changes_between(const Strings& before, const Strings& after) {
  Strings changes;
  for (const std::string& line : before) {
    if (!contains(after, line)) changes.push_back("- " + without_secret(line));
  }
  for (const std::string& line : after) {
    if (!contains(before, line)) changes.push_back("+ " + without_secret(line));
  }
  Strings ordered = {"patch: ", "build.steps: "};
  if (std::ranges::any_of(
          after, [](const std::string& line) { return line.starts_with("env.") && line.contains("${"); }))
    ordered.emplace_back("env.");
  for (const std::string& key : ordered) {
    const auto in_both = [&](Strings lines) {
      std::erase_if(lines, [&](const std::string& line) {
        return !line.starts_with(key) || !contains(before, line) || !contains(after, line);
      });
      return lines;
    };
    if (in_both(before) != in_both(after))
      changes.push_back(fmt("~ {}: in another order or number", key.substr(0, key.find_last_of(":."))));
  }
  return changes;
}

}  // namespace

std::string difference(const Matrix& before, const Matrix& after) {
  // The inner one first.
  const Paths folders = {std::max(before.folder, after.folder), std::min(before.folder, after.folder)};
  std::map<std::string, Strings> cells_by_change;
  for (const Cell& old : before.cells) {
    if (!find_by(after.cells, &Cell::id, old.id)) cells_by_change["- the cell"].push_back(old.id);
  }
  for (const Cell& cell : after.cells) {
    const Cell* old = find_by(before.cells, &Cell::id, cell.id);
    for (const std::string& change :
         old ? changes_between(lines_of(*old, folders), lines_of(cell, folders)) : Strings{"+ the cell"})
      add_unique(cells_by_change[change], cell.id);
  }
  std::map<Strings, Strings> changes_by_cells;
  for (const auto& [change, cells] : cells_by_change) changes_by_cells[cells].push_back(change);
  std::string text;
  for (auto& [cells, changes] : changes_by_cells) {
    // By key, and what goes before what comes.
    std::ranges::stable_sort(changes, {}, [](const std::string& change) {
      return std::pair(words(change).at(1), change.front() != '-');
    });
    text += fmt("{}:\n  {}\n", cells == mapped(after.cells, &Cell::id) ? "every cell" : join(cells, ", "),
                join(changes, "\n  "));
  }
  return text;
}

}  // namespace wheelsmith::recipe
