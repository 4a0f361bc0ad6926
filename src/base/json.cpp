#include "base/json.hpp"

#include "base/error.hpp"
#include "base/input_diagnostics.hpp"
#include "base/json_mapping.hpp"

namespace wheelsmith {
namespace {

constexpr int deepest_nesting = 64;

Value from_library(const Json& json, const std::string& file, int depth) {
  if (depth > deepest_nesting) fail("{}: nested more than {} levels deep", file, deepest_nesting);
  Value value;
  if (json.is_object()) {
    value = Value::table({});
    for (const auto& [key, item] : json.items()) value.set(key, from_library(item, file, depth + 1));
  } else if (json.is_array()) {
    value = mapped(json, [&](const Json& item) { return from_library(item, file, depth + 1); });
  } else if (json.is_string()) {
    value = json.get<std::string>();
  } else if (json.is_boolean()) {
    value = json.get<bool>();
  } else if (json.is_number_integer()) {
    value = json.get<std::int64_t>();
  } else if (json.is_number()) {
    value = json.get<double>();
  }
  return std::move(value).placed({.file = file});
}

Json to_library(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::Null: return nullptr;
    case Value::Kind::Flag: return value.flag();
    case Value::Kind::Integer: return value.integer();
    case Value::Kind::Real: return value.real();
    case Value::Kind::Text: return value.text();
    case Value::Kind::List: return mapped(value.items(), to_library);
    case Value::Kind::Table: break;
  }
  Json object = Json::object();
  for (const auto& [key, item] : value.fields()) object[key] = to_library(item);
  return object;
}

std::string dump(const Value& value, int indent) {
  return to_library(value).dump(indent, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace

void to_json(Json& json, const Value& value) { json = to_library(value); }
void from_json(const Json& json, Value& value) { value = from_library(json, "", 0); }

Json without_nulls(const Value& value) {
  if (value.kind() == Value::Kind::List) return mapped(value.items(), without_nulls);
  if (value.kind() != Value::Kind::Table) return to_library(value);
  Json object = Json::object();
  for (const auto& [key, item] : value.fields()) {
    if (!item.is_null()) object[key] = without_nulls(item);
  }
  return object;
}

Value parse_json(std::string_view text, const std::string& file) {
  require_plain_text(text, file);
  try {
    return from_library(Json::parse(text), file, 0);
  } catch (const Json::exception& error) {
    fail("{}: not valid JSON: {}", file, error.what());
  }
}

std::string to_json(const Value& value) { return dump(value, 2); }
std::string to_json_line(const Value& value) { return std::string(trim(dump(value, -1))); }

}  // namespace wheelsmith
