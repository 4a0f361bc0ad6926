#include "cli/options.hpp"

#include <CLI/CLI.hpp>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"

namespace wheelsmith::cli {
namespace {

std::string not_empty(const std::string& value) { return value.empty() ? "the value is empty" : ""; }

}  // namespace

void add_text(CLI::App& parser, const std::string& names, const std::string& kind, std::string& value,
              const std::string& help) {
  parser.add_option(names, value, help)->type_name(kind)->check(not_empty)->take_last();
}

void add_any_text(CLI::App& parser, const std::string& names, const std::string& kind,
                  std::optional<std::string>& value, const std::string& help) {
  const auto take = [&value](const std::string& given) { value = given; };
  parser.add_option_function<std::string>(names, take, help)->type_name(kind);
}

void add_choice(CLI::App& parser, const std::string& names, const Strings& choices, std::string& value,
                const std::string& help) {
  const auto is_known = [choices](const std::string& given) {
    return contains(choices, given) ? "" : fmt("there is no '{}'; {}", given, suggest(given, choices));
  };
  parser.add_option(names, value, help)->check(is_known)->type_name(join(choices, "|"));
}

void add_list(CLI::App& parser, const std::string& names, const std::string& kind, Strings& values,
              const std::string& help) {
  const bool is_positional = !names.starts_with('-');
  CLI::Option* option = parser.add_option(names, values, help)->type_name(kind)->check(not_empty);
  option->allow_extra_args(is_positional)->required(is_positional);
}

void add_number(CLI::App& parser, const std::string& names, const std::string& kind,
                std::optional<unsigned>& value, std::pair<unsigned, unsigned> range,
                const std::string& help) {
  // CLI11 alone would read 010 as octal.
  const auto as_decimal = [range](const std::string& given) {
    const auto number = parse_number(given);
    if (!number || *number < range.first || *number > range.second)
      throw CLI::ValidationError(fmt("'{}' is not a number from {} to {}", given, range.first, range.second));
    return std::to_string(*number);
  };
  parser.add_option(names, value, help)->type_name(kind)->transform(as_decimal)->take_last();
}

Strings long_names(const CLI::App& parser) {
  Strings names;
  for (const CLI::Option* option : parser.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return names;
}

}  // namespace wheelsmith::cli
