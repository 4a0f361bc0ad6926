#include "importers/python_data.hpp"

#include "base/error.hpp"
#include "base/input_diagnostics.hpp"
#include "base/json.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "sys/process.hpp"

namespace wheelsmith::importers {
namespace {

Value with_lines(const Value& value, const std::string& file, Value::List::const_iterator& line) {
  const Place place = {.file = file, .line = static_cast<unsigned>((line++)->integer())};
  Value result = value;
  if (value.kind() == Value::Kind::List)
    result = mapped(value.items(), [&](const Value& item) { return with_lines(item, file, line); });
  if (value.kind() == Value::Kind::Table)
    result = Value::table(mapped(value.fields(), [&](const Field& field) {
      return Field{.key = field.key, .value = with_lines(field.value, file, line)};
    }));
  return std::move(result).placed(place);
}

}  // namespace

PythonData PythonData::read(const fs::path& file, const fs::path& python, const Value& constants,
                            const std::string& last) {
  const std::string text = sys::read_text(file);
  const Strings argv = {python, "-I",
                        "-S",   "-Wignore",
                        "-c",   std::string(shipped("src/importers/read_python.py")),
                        file,   to_json_line(constants),
                        last};
  const Value answer = parse_json(sys::run_to(fmt("read {}", file), {.argv = argv}), file);
  if (const std::string error = answer["error"].text(); !error.empty()) {
    const auto line = static_cast<size_t>(answer["line"].integer());
    if (line == 0) fail("{}: {}", file, error);
    const std::string_view fault = line <= lines(text).size() ? hidden_fault_in(lines(text)[line - 1]) : "";
    fail("{}:{}: {}", file, line, fault.empty() ? error : fault);
  }
  auto line = answer["lines"].items().begin();
  return {.variables = with_lines(answer["variables"], file, line),
          .comments_above = answer["above"],
          .comments_beside = answer["beside"],
          .uses_last_again = answer["used_later"].flag()};
}

Value item_of(const Value& collection, const Value& key) {
  if (collection.kind() == Value::Kind::Table && key.kind() == Value::Kind::Text)
    return collection[key.text()];
  if (collection.kind() != Value::Kind::List || key.kind() != Value::Kind::Integer) return {};
  const auto index = static_cast<size_t>(key.integer());
  return index < collection.items().size() ? collection.items()[index] : Value();
}

}  // namespace wheelsmith::importers
