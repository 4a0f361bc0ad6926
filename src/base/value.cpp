#include "base/value.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"

namespace wheelsmith {

Value::Value() = default;
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

Value::Value(double real) : data_(real) {}
Value::Value(const char* text) : data_(std::string(text)) {}
Value::Value(std::string_view text) : data_(std::string(text)) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(const Strings& texts) : data_(List(texts.begin(), texts.end())) {}
Value::Value(List items) : data_(std::move(items)) {}

Value Value::table(Table fields) {
  Value value;
  value.data_ = std::move(fields);
  return value;
}

std::string_view describe(Value::Kind kind) {
  constexpr std::array names = {"nothing",  "true or false", "a whole number", "a number",
                                "a string", "a list",        "a table"};
  return names.at(static_cast<size_t>(kind));
}

template <class Type>
const Type* Value::get(Kind wanted) const {
  if (is_null() || kind() == wanted) return std::get_if<Type>(&data_);
  const bool is_unquoted_number = wanted == Kind::Text && kind() < Kind::Text && kind() != Kind::Flag;
  refuse(fmt("expected {}, found {}{}", describe(wanted), describe(kind()),
             is_unquoted_number ? "; put it in quotes (as a number, 3.10 would be 3.1)" : ""));
}

bool Value::flag(bool fallback) const {
  const auto* found = get<bool>(Kind::Flag);
  return found ? *found : fallback;
}

std::int64_t Value::integer(std::int64_t fallback) const {
  const auto* found = get<std::int64_t>(Kind::Integer);
  return found ? *found : fallback;
}

double Value::real() const {
  const auto* found = get<double>(Kind::Real);
  return found ? *found : 0;
}

std::uint64_t Value::byte_size() const {
  if (is_null()) return 0;
  const std::string written = kind() == Kind::Integer ? std::to_string(integer()) : text();
  double amount = 0;
  const auto [rest, error] =
      std::from_chars(written.data(), written.data() + written.size(), amount, std::chars_format::fixed);
  const std::string unit = lower(trim(rest));
  const bool binary = unit.ends_with("ib");
  const size_t power = unit.empty() || unit == "b" ? 0 : std::string_view("kmg").find(unit[0]) + 1;
  const bool known = power == 0 ? unit.empty() || unit == "b"
                                : contains(std::array{"", "b", "ib"}, std::string_view(unit).substr(1));
  amount *= std::pow(binary ? 1024 : 1000, power);
  if (error != std::errc() || !known || !std::isfinite(amount) || amount < 1 || amount > 1e18)
    refuse(fmt("'{}' is not a size such as 900MB or 1.5GiB", written));
  return static_cast<std::uint64_t>(amount);
}

std::string Value::text(std::string_view fallback) const {
  const auto* found = get<std::string>(Kind::Text);
  return found ? *found : std::string(fallback);
}

Strings Value::texts() const {
  if (is_null()) return {};
  if (kind() != Kind::List) return {text()};
  return mapped(items(), [](const Value& item) { return item.text(); });
}

const Value::List& Value::items() const {
  static const List none;
  const auto* found = get<List>(Kind::List);
  return found ? *found : none;
}

const Value::Table& Value::fields() const {
  static const Table none;
  const auto* found = get<Table>(Kind::Table);
  return found ? *found : none;
}

const Value& Value::operator[](std::string_view key) const {
  static const Value null;
  const Field* found = find_by(fields(), &Field::key, key);
  return found ? found->value : null;
}

const Value& Value::at(std::string_view key) const {
  if ((*this)[key].is_null()) refuse(fmt("'{}' is missing", key));
  return (*this)[key];
}

void Value::set(std::string_view key, Value value) {
  if (!get<Table>(Kind::Table)) data_ = Table();
  auto& all = std::get<Table>(data_);
  if (Field* found = find_by(all, &Field::key, key)) {
    found->value = std::move(value);
  } else {
    all.push_back({.key = std::string(key), .value = std::move(value)});
  }
}

void Value::erase(std::string_view key) {
  if (auto* all = std::get_if<Table>(&data_)) {
    std::erase_if(*all, [&](const Field& field) { return field.key == key; });
  }
}

Value Value::placed(Place place) && {
  place_ = std::move(place);
  return std::move(*this);
}

void Value::refuse(std::string_view message) const {
  if (place_.file.empty()) fail("{}", message);
  if (place_.line == 0) fail("{}: {}", place_.file, message);
  fail("{}:{}: {}", place_.file, place_.line, message);
}

void Value::allow_only(const Strings& keys) const {
  for (const auto& [key, value] : fields()) {
    if (!contains(keys, key)) value.refuse(fmt("unknown key '{}'; {}", key, suggest(key, keys)));
  }
}

void Value::require_schema(std::int64_t newest) const {
  const Value& schema = (*this)["schema"];
  if (const std::int64_t number = schema.integer(1); number < 1 || number > newest) {
    schema.refuse(fmt("schema {} is unknown to this wheelsmith, which reads up to {}", number, newest));
  }
}

}  // namespace wheelsmith
