#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/lists.hpp"

namespace wheelsmith {

/// Where a value was written.
struct Place {
  std::string file;
  unsigned line = 0;
};

struct Field;

/// A tree of TOML or JSON data. A missing key reads as null, and null reads as empty or as the fallback.
/// Reading any other wrong type throws an Error that names the file and line.
class Value {
 public:
  enum class Kind : std::uint8_t { Null, Flag, Integer, Real, Text, List, Table };
  using List = std::vector<Value>;
  using Table = std::vector<Field>;

  Value();
  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  template <std::integral Number>
  Value(Number number) : Value() {
    data_ = static_cast<std::conditional_t<std::same_as<Number, bool>, bool, std::int64_t>>(number);
  }
  template <class Item>
  Value(const std::optional<Item>& maybe) : Value(maybe ? Value(*maybe) : Value()) {}
  Value(double real);
  Value(const char* text);
  Value(std::string_view text);
  Value(std::string text);
  Value(const Strings& texts);
  Value(List items);
  static Value table(Table fields);
  /// Null for an empty string.
  static Value or_null(const std::string& text) { return text.empty() ? Value() : Value(text); }

  Kind kind() const { return static_cast<Kind>(data_.index()); }
  bool is_null() const { return kind() == Kind::Null; }

  bool flag(bool fallback = false) const;
  std::int64_t integer(std::int64_t fallback = 0) const;
  double real() const;
  /// A number of bytes, or a string such as "900 MB" or "1.5GiB".
  std::uint64_t byte_size() const;
  std::string text(std::string_view fallback = {}) const;
  /// A list of strings; one string alone counts as a list of one.
  Strings texts() const;
  const List& items() const;
  const Table& fields() const;
  const Value& operator[](std::string_view key) const;
  /// Like [], but a missing key is an error.
  const Value& at(std::string_view key) const;

  void set(std::string_view key, Value value);
  void erase(std::string_view key);

  const Place& place() const { return place_; }
  Value placed(Place place) &&;
  /// Throws an Error: "FILE:LINE: message".
  [[noreturn]] void refuse(std::string_view message) const;
  /// Refuses any other key, naming the nearest valid one.
  void allow_only(const Strings& keys) const;
  /// Refuses a document whose `schema` is newer than this release reads.
  void require_schema(std::int64_t newest) const;

 private:
  template <class Type>
  const Type* get(Kind wanted) const;

  std::variant<std::monostate, bool, std::int64_t, double, std::string, List, Table> data_;
  Place place_;
};

struct Field {
  std::string key;
  Value value;
};

/// "a string", "a list".
std::string_view describe(Value::Kind kind);

}  // namespace wheelsmith
