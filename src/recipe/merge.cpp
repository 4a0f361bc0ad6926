#include "recipe/merge.hpp"

#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "recipe/schema.hpp"

namespace wheelsmith::recipe {
namespace {

Value merge_entries(const Value& base, const Value& top, std::string_view table) {
  Value::List entries = base.items();
  const size_t inherited = entries.size();
  for (const Value& entry : top.items()) {
    std::span candidates(entries.data(), entry["name"].is_null() ? 0 : inherited);
    if (Value* same =
            find_by(candidates, [](const Value& old) { return old["name"].text(); }, entry["name"].text())) {
      *same = merge(*same, entry, table);
    } else {
      entries.push_back(entry);
    }
  }
  return entries;
}

/// Some keys exclude one another, so giving one takes the inherited others away.
void drop_rivals(Value& base, const Value& top, const Strings& rivals, const Strings& also_dropped = {}) {
  if (std::ranges::all_of(rivals, [&](const std::string& key) { return top[key].is_null(); })) return;
  for (const std::string& key : rivals) base.erase(key);
  for (const std::string& key : also_dropped) base.erase(key);
}

void erase_path(Value& table, std::string_view path) {
  const auto [first, rest] = split_once(path, ".");
  if (rest.empty() || table[first].is_null()) {
    table.erase(first);
    return;
  }
  Value inner = table[first];
  erase_path(inner, rest);
  table.set(first, inner);
}

void apply_replace(Value& base, const Value& replace) {
  for (const std::string& path : replace.texts()) {
    const auto [first, rest] = split_once(path, ".");
    const Key* key = find_key("", first);
    if (!key ||
        (!rest.empty() && key->type != Type::Map && (key->type != Type::Table || !find_key(first, rest)))) {
      replace.refuse(fmt("'{}' is not a setting such as 'patch' or 'build.steps'", path));
    }
    erase_path(base, path);
  }
}

}  // namespace

Value::List as_list(const Value& value) {
  return value.is_null() || value.kind() == Value::Kind::List ? value.items() : Value::List{value};
}

Value merge(Value base, const Value& top, std::string_view table) {
  if (table.empty()) apply_replace(base, top["replace"]);
  if (table == "project") drop_rivals(base, top, {"version", "version_file"});
  if (table == "dependency") drop_rivals(base, top, {"provider"}, {"url", "sha256", "prefix"});
  if (table == "rocm") drop_rivals(base, top, {"index", "tarball"}, {"sha256"});
  if (table == "test.smoke") drop_rivals(base, top, {"run", "python", "script"});
  if (table == "source") {
    drop_rivals(base, top, {"path", "git", "url", "sdist", "debian"},
                {"commit", "tag", "branch", "sha256", "file_name"});
    drop_rivals(base, top, {"commit", "tag", "branch"});
  }
  for (const auto& [name, value] : top.fields()) {
    if (contains(Strings{"extends", "replace", "override", "when"}, name)) continue;
    const Key& key = *find_key(table, name);
    Value merged = base[name];
    if (key.type == Type::Table) {
      merged = merge(merged, value, key.inner_table());
    } else if (key.type == Type::Tables) {
      merged = merge_entries(merged, value, key.inner_table());
    } else if (key.type == Type::Map || key.type == Type::LocationMap || key.type == Type::Axes) {
      for (const Field& field : value.fields()) merged.set(field.key, field.value);
    } else if (contains(std::array{Type::Texts, Type::Paths, Type::Locations, Type::Requirements},
                        key.type)) {
      Value::List items = as_list(merged);
      append(items, as_list(value));
      merged = items;
    } else {
      merged = value;
    }
    base.set(name, std::move(merged).placed(value.place()));
  }
  return base;
}

}  // namespace wheelsmith::recipe
