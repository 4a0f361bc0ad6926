#include "importers/python_operations.hpp"

#include <utility>

#include "base/json.hpp"
#include "base/scanner.hpp"

namespace wheelsmith::importers {
namespace {

using Kind = Value::Kind;

/// A few lines could otherwise double a text until memory runs out.
constexpr size_t longest_text = 65536;

bool is_text(const Value& value) { return value.kind() == Kind::Text; }

bool append_as_text(std::string& text, const Value& value) {
  if (!is_text(value) && value.kind() != Kind::Integer) return false;
  text += is_text(value) ? value.text() : std::to_string(value.integer());
  return text.size() <= longest_text;
}

Value with_percents_filled(std::string_view pattern, const Value& values) {
  const Value positions = values.kind() == Kind::List ? values : Value(Value::List{values});
  std::string text;
  Scanner in(pattern);
  for (size_t next = 0; text += in.take_until("%"), in.accept("%");) {
    if (in.accept("%")) {
      text += '%';
      continue;
    }
    const Value value = in.accept("(") ? item_of(values, in.take_until(")")) : item_of(positions, next++);
    in.accept(")");
    if (!(in.accept("s") || in.accept("d")) || !append_as_text(text, value)) return {};
  }
  return text;
}

Value call_on_text(const std::string& text, std::string_view name, const Value::List& arguments) {
  if (name == "format") return with_braces_filled(text, Value::table({}), arguments);
  if (name == "lower") return lower(text);
  if (name == "upper") return upper(text);
  const bool joins = name == "join" && arguments.size() == 1 && arguments[0].kind() == Kind::List;
  const Value::List& items = joins ? arguments[0].items() : arguments;
  if (!std::ranges::all_of(items, is_text)) return {};
  const Strings texts = Value(items).texts();
  if (joins && text.size() * texts.size() <= longest_text) return join(texts, text);
  if (name == "split" && texts.size() == 1 && texts[0].size() == 1) return split(text, texts[0][0]);
  if (name == "replace" && texts.size() == 2 && text.size() * texts[1].size() <= longest_text)
    return replace_all(text, texts[0], texts[1]);
  return {};
}

}  // namespace

Value apply_operator(std::string_view sign, const Value& left, const Value& right) {
  if (left.is_null() || right.is_null()) return {};
  const auto is_left = [&](const Value& other) { return to_json(other) == to_json(left); };
  if (sign == "==" || sign == "!=") return is_left(right) == (sign == "==");
  if (sign == "in" && right.kind() == Kind::List) return std::ranges::any_of(right.items(), is_left);
  if (sign == "in" && is_text(left) && is_text(right)) return right.text().contains(left.text());
  if (sign == "%" && is_text(left)) return with_percents_filled(left.text(), right);
  if (sign != "+" || left.kind() != right.kind()) return {};
  if (is_text(left)) return left.text() + right.text();
  if (left.kind() != Kind::List) return {};
  Value::List items = left.items();
  append(items, right.items());
  return items;
}

Value item_of(const Value& collection, const Value& key) {
  if (collection.kind() == Kind::Table && is_text(key)) return collection[key.text()];
  if (key.kind() != Kind::Integer) return {};
  const auto index = static_cast<size_t>(key.integer());
  if (is_text(collection) && index < collection.text().size()) return collection.text().substr(index, 1);
  return collection.kind() == Kind::List && index < collection.items().size() ? collection.items()[index]
                                                                              : Value();
}

Value call_method(const Value& object, std::string_view name, const Value::List& arguments) {
  if (is_text(object)) return call_on_text(object.text(), name, arguments);
  if (object.kind() != Kind::Table || name != "get" || arguments.empty() || !is_text(arguments[0])) return {};
  const Field* found = find_by(object.fields(), &Field::key, arguments[0].text());
  return found ? found->value : item_of(arguments, 1);
}

Value with_braces_filled(std::string_view pattern, const Value& names, const Value::List& positions) {
  std::string text;
  size_t next = 0;
  for (Scanner in(pattern); !in.done();) {
    if (in.rest().starts_with("{{") || in.rest().starts_with("}}")) {
      text += in.take(2).front();
    } else if (in.accept("{")) {
      const std::string_view inside = in.take_until("}");
      in.accept("}");
      const auto position = inside.empty() ? next++ : parse_number(inside);
      if (!append_as_text(text, position ? item_of(positions, *position) : names[inside])) return {};
    } else {
      text += in.take(1);
    }
  }
  return text;
}

std::optional<bool> truth_of(const Value& value) {
  if (value.kind() == Kind::Flag) return value.flag();
  if (is_text(value)) return !value.text().empty();
  return std::nullopt;
}

}  // namespace wheelsmith::importers
