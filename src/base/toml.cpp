#include "base/toml.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "base/error.hpp"

namespace wheelsmith {
namespace {

Value convert(const toml::node& node, const std::string& file);

Value convert_table(const toml::table& table, const std::string& file) {
  std::vector<const toml::key*> keys;
  for (const auto& [key, node] : table) keys.push_back(&key);
  std::ranges::sort(keys, {}, [](const toml::key* key) {
    return std::pair(key->source().begin.line, key->source().begin.column);
  });
  return Value::table(mapped(keys, [&](const toml::key* key) {
    return Field{.key = std::string(key->str()), .value = convert(*table.get(key->str()), file)};
  }));
}

Value convert_unplaced(const toml::node& node, const std::string& file) {
  if (const auto* table = node.as_table()) return convert_table(*table, file);
  if (const auto* list = node.as_array()) {
    return mapped(*list, [&](const toml::node& item) { return convert(item, file); });
  }
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return integer->get();
  if (const auto* flag = node.as_boolean()) return flag->get();
  // No setting takes a date or time. Like a fraction, it is then refused with the advice to quote it.
  return node.value_or(0.0);
}

Value convert(const toml::node& node, const std::string& file) {
  return convert_unplaced(node, file).placed({.file = file, .line = node.source().begin.line});
}

}  // namespace

Value parse_toml(std::string_view text, const std::string& file) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    fail("{}: the file is saved as UTF-16; TOML must be UTF-8", file);
  }
  try {
    return convert(toml::parse(text), file);
  } catch (const toml::parse_error& error) {
    fail("{}:{}: {}", file, error.source().begin.line, error.description());
  }
}

}  // namespace wheelsmith
