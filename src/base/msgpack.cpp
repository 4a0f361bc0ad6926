#include "base/msgpack.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace wheelsmith {
namespace {

using PlainJson = nlohmann::json;
constexpr size_t deepest_msgpack = 64;
constexpr size_t most_values = 2'000'000;

/// Takes the parser's events, because only so can foreign input be stopped before it exhausts the stack.
class TreeBuilder : public PlainJson::json_sax_t {
 public:
  explicit TreeBuilder(std::string_view skipped_key) : skipped_key_(skipped_key) {}

  Value result;

  bool null() override { return add({}); }
  bool boolean(bool flag) override { return add(flag); }
  bool number_integer(number_integer_t number) override { return add(number); }
  bool number_unsigned(number_unsigned_t number) override { return add(number); }
  bool number_float(number_float_t number, const string_t& /*text*/) override { return add(number); }
  bool string(string_t& text) override { return add(std::move(text)); }
  bool binary(binary_t& /*bytes*/) override { return add({}); }

  bool start_object(size_t /*count*/) override { return open(); }
  bool key(string_t& name) override {
    if (skipped_levels_ == 0) open_.back().key = std::move(name);
    return true;
  }
  bool end_object() override { return skipped_levels_ > 0 ? close_skipped() : add(Value::table(close())); }
  bool start_array(size_t /*count*/) override { return open(); }
  bool end_array() override {
    if (skipped_levels_ > 0) return close_skipped();
    Value::List items;
    for (Field& field : close()) items.push_back(std::move(field.value));
    return add(std::move(items));
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const PlainJson::exception& error) override {
    fail("not valid MessagePack: {}", error.what());
  }

 private:
  struct Container {
    Value::Table fields;
    std::string key;  ///< Of the next field.
  };

  bool open() {
    if (open_.size() + skipped_levels_ == deepest_msgpack)
      fail("MessagePack nested more than {} levels deep", deepest_msgpack);
    if (!skipped_key_.empty() && !open_.empty() && open_.back().key == skipped_key_) {
      ++skipped_levels_;
    } else {
      open_.emplace_back();
    }
    return true;
  }

  bool close_skipped() {
    --skipped_levels_;
    return add({});
  }

  Value::Table close() {
    Value::Table fields = std::move(open_.back().fields);
    open_.pop_back();
    return fields;
  }

  bool add(Value value) {
    if (skipped_levels_ > 0) return true;
    if (++count_ > most_values) fail("MessagePack with more values than the limit of {}", most_values);
    if (open_.empty()) {
      result = std::move(value);
    } else {
      open_.back().fields.push_back({.key = std::exchange(open_.back().key, ""), .value = std::move(value)});
    }
    return true;
  }

  std::string_view skipped_key_;
  size_t skipped_levels_ = 0;
  std::vector<Container> open_;
  size_t count_ = 0;
};

}  // namespace

Value parse_msgpack(std::string_view bytes, std::string_view skipped_key) {
  TreeBuilder builder(skipped_key);
  PlainJson::sax_parse(bytes, &builder, PlainJson::input_format_t::msgpack, /*strict=*/false);
  return std::move(builder.result);
}

}  // namespace wheelsmith
