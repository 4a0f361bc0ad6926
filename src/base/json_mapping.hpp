#pragma once

// Records are structs that nlohmann maps to JSON. Its header is slow to compile, so only the source files
// that read or write a record include this one.

#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/value.hpp"

namespace wheelsmith {

using Json = nlohmann::ordered_json;

// With these two, a record can hold a tree that it only passes on.
void to_json(Json& json, const Value& value);
void from_json(const Json& json, Value& value);

template <class Record>
Value to_value(const Record& record) {
  Value value;
  from_json(Json(record), value);
  return value;
}

/// Null reads as a missing key, at any depth.
Json without_nulls(const Value& value);

/// Throws an Error that names the value's file if a field has the wrong type.
template <class Record>
Record from_value(const Value& value) {
  try {
    return value.is_null() ? Record() : without_nulls(value).get<Record>();
  } catch (const Json::exception& error) {
    value.refuse(fmt("damaged: {}", error.what()));
  }
}

}  // namespace wheelsmith

/// A record refers to another of its own type through a pointer, which may be null.
template <class Record>
struct nlohmann::adl_serializer<std::shared_ptr<const Record>> {
  static void to_json(wheelsmith::Json& json, const std::shared_ptr<const Record>& record) {
    if (record) json = *record;
  }
  static void from_json(const wheelsmith::Json& json, std::shared_ptr<const Record>& record) {
    record = std::make_shared<const Record>(json.get<Record>());
  }
};
