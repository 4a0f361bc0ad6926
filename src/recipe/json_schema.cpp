#include "recipe/json_schema.hpp"

#include "base/text.hpp"
#include "recipe/condition.hpp"
#include "recipe/schema.hpp"

namespace wheelsmith::recipe {
namespace {

Value of_type(const Value& type) { return Value::table({{"type", type}}); }
Value reference_to(const std::string& name) { return Value::table({{"$ref", "#/definitions/" + name}}); }
Value any_of(Value::List choices) { return Value::table({{"anyOf", std::move(choices)}}); }
Value list_of(const Value& item) { return Value::table({{"type", "array"}, {"items", item}}); }
Value one_or_more(const Value& item) { return any_of({item, list_of(item)}); }
Value one_of(const Strings& choices) { return Value::table({{"enum", choices}}); }
Value map_of(const Value& item) { return Value::table({{"type", "object"}, {"additionalProperties", item}}); }

Value table_with(const Value& properties) {
  return Value::table({{"type", "object"}, {"properties", properties}, {"additionalProperties", false}});
}

Value condition_schema() {
  Value properties;
  for (const std::string& key : condition_keys()) properties.set(key, reference_to("strings"));
  properties.set("machine", one_or_more(one_of(machines())));
  properties.set("family", one_or_more(one_of(words(find_key("variant", "family")->choices))));
  properties.set("free_threaded", of_type("boolean"));
  properties.set("against", map_of(reference_to("strings")));
  return table_with(properties);
}

Value table_schema(std::string_view table, Value& definitions);

Value key_schema(const Key& key, Value& definitions) {
  switch (key.type) {
    case Type::Flag: return of_type("boolean");
    case Type::Count: return Value::table({{"type", "integer"}, {"minimum", 0}});
    case Type::Size: return of_type(Strings{"integer", "string"});
    case Type::Choice:  // A variable may stand for the choice.
      return any_of({one_of(words(key.choices)), Value::table({{"type", "string"}, {"pattern", "[{][{]"}})});
    case Type::Paths:
    case Type::Locations:
    case Type::Texts:
    case Type::Selection:
    case Type::Requirements: return reference_to("strings");
    case Type::Map:
      return map_of(key.name == "config_settings" ? reference_to("strings") : of_type("string"));
    case Type::LocationMap: return map_of(of_type("string"));
    case Type::Axes: return map_of(reference_to("strings"));
    case Type::Condition: return reference_to("when");
    case Type::Table:
    case Type::Tables: {
      const std::string name = key.inner_table();
      if (definitions[name].is_null()) definitions.set(name, table_schema(name, definitions));
      return key.type == Type::Table ? reference_to(name) : list_of(reference_to(name));
    }
    default: return of_type("string");
  }
}

Value table_schema(std::string_view table, Value& definitions) {
  Value properties;
  for (const Key* key : keys_of(table)) properties.set(key->name, key_schema(*key, definitions));
  if (table == "variant") properties.set("machine", one_of(machines()));
  return table_with(properties);
}

}  // namespace

Value json_schema() {
  Value definitions =
      Value::table({{"strings", one_or_more(of_type("string"))}, {"when", condition_schema()}});
  Value schema = Value::table(
      {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "A wheelsmith recipe"}});
  const Value top = table_schema("", definitions);
  for (const auto& [key, value] : top.fields()) schema.set(key, value);
  schema.set("definitions", definitions);
  return schema;
}

}  // namespace wheelsmith::recipe
