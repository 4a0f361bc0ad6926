#include "base/toml.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/input_diagnostics.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"

namespace wheelsmith {
namespace {

constexpr int deepest_toml = 64;

Value convert(const toml::node& node, const std::string& file, int depth);

Value convert_table(const toml::table& table, const std::string& file, int depth) {
  std::vector<const toml::key*> keys;
  for (const auto& [key, node] : table) keys.push_back(&key);
  std::ranges::sort(keys, {}, [](const toml::key* key) {
    return std::pair(key->source().begin.line, key->source().begin.column);
  });
  return Value::table(mapped(keys, [&](const toml::key* key) {
    return Field{.key = std::string(key->str()), .value = convert(*table.get(key->str()), file, depth + 1)};
  }));
}

Value convert_unplaced(const toml::node& node, const std::string& file, int depth) {
  if (const auto* table = node.as_table()) return convert_table(*table, file, depth);
  if (const auto* list = node.as_array()) {
    return mapped(*list, [&](const toml::node& item) { return convert(item, file, depth + 1); });
  }
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return integer->get();
  if (const auto* flag = node.as_boolean()) return flag->get();
  // No setting takes a date or time. Like a fraction, it is then refused with the advice to quote it.
  return node.value_or(0.0);
}

Value convert(const toml::node& node, const std::string& file, int depth) {
  if (depth > deepest_toml) fail("{}: it is nested deeper than {} levels", file, deepest_toml);
  return convert_unplaced(node, file, depth).placed({.file = file, .line = node.source().begin.line});
}

std::ptrdiff_t unquoted_dots_in(std::string_view line) {
  std::ptrdiff_t dots = 0;
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    if (quote == '"' && line[i] == '\\') {
      ++i;
    } else if (quote != 0) {
      if (line[i] == quote) quote = 0;
    } else if (line[i] == '"' || line[i] == '\'') {
      quote = line[i];
    } else if (line[i] == '.') {
      ++dots;
    }
  }
  return dots;
}

/// toml++ limits brackets, but follows dotted keys by recursion however far they go.
void require_shallow_keys(std::string_view text, const std::string& file) {
  constexpr std::ptrdiff_t usual_dots = 50;
  constexpr std::ptrdiff_t most_dots = 10'000;
  std::ptrdiff_t surplus = 0;
  for (const std::string_view line : lines(text))
    surplus += std::max<std::ptrdiff_t>(unquoted_dots_in(line) - usual_dots, 0);
  if (surplus > most_dots)
    fail("{}: its lines have so many dots that keys could be nested deeper than {} levels", file,
         deepest_toml);
}

bool is_section(const Value& value) {
  const bool has_items = value.kind() == Value::Kind::List && !value.items().empty();
  return (has_items ? value.items().front() : value).kind() == Value::Kind::Table;
}

std::string assignment(const Field& field) {
  const bool is_bare = !field.key.empty() && std::ranges::all_of(field.key, [](char c) {
    return is_word_character(c) || c == '-';
  });
  return (is_bare ? field.key : toml_value(field.key)) + " = " + toml_value(field.value);
}

}  // namespace

Value parse_toml(std::string_view text, const std::string& file) {
  require_plain_text(text, file);
  require_shallow_keys(text, file);
  try {
    return convert(toml::parse(text), file, 0);
  } catch (const toml::parse_error& error) {
    const auto all = lines(text);
    const size_t line = error.source().begin.line;
    const std::string_view fault = line - 1 < all.size() ? hidden_fault_in(all[line - 1]) : "";
    fail("{}:{}: {}{}{}", file, line, error.description(), fault.empty() ? "" : "; ", fault);
  }
}

std::string toml_value(const Value& value) {
  if (value.kind() == Value::Kind::Text) {
    const Strings parts = mapped(split(value.text(), '\n'), [](const std::string& line) {
      return replace_all(replace_all(printable(replace_all(line, "\t", " ")), "\\", "\\\\"), "\"", "\\\"");
    });
    return fmt("\"{}\"", join(parts, "\\n"));
  }
  if (value.kind() == Value::Kind::List) return fmt("[{}]", join(mapped(value.items(), toml_value), ", "));
  if (value.kind() == Value::Kind::Table)
    return fmt("{{ {} }}", join(mapped(value.fields(), assignment), ", "));
  return to_json_line(value);
}

std::string to_toml(const Value& document) {
  std::string top;
  std::string sections;
  for (const Field& field : document.fields()) {
    if (!is_section(field.value)) {
      top += assignment(field) + "\n";
      continue;
    }
    const bool is_list = field.value.kind() == Value::Kind::List;
    for (const Value& table : is_list ? field.value.items() : Value::List{field.value}) {
      sections += is_list ? fmt("\n[[{}]]\n", field.key) : fmt("\n[{}]\n", field.key);
      for (const Field& inner : table.fields()) sections += assignment(inner) + "\n";
    }
  }
  return top + sections;
}

}  // namespace wheelsmith
