#pragma once

#include <boost/pfr.hpp>
#include <ranges>

#include "base/inputs.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace wheelsmith {

/// Returns a text that differs whenever the values do. Pointers and functions lend a request its means, and
/// say nothing of what it asks for, so they are left out.
template <class Type>
std::string serialized(const Type& value) {
  std::string text;
  const auto add = [&](const auto& part) {
    const std::string item = serialized(part);
    text += fmt("{}:{}", item.size(), item);
  };
  if constexpr (std::is_same_v<Type, Value>) {
    text = to_json(value);
  } else if constexpr (std::is_convertible_v<Type, std::string>) {
    text = value;
  } else if constexpr (std::is_integral_v<Type> || std::is_enum_v<Type>) {
    text = std::to_string(static_cast<std::int64_t>(value));
  } else if constexpr (std::ranges::range<Type>) {
    for (const auto& item : value) add(item);
  } else if constexpr (requires { value.has_value(); }) {
    if (value.has_value()) add(*value);
  } else if constexpr (requires { value.second; }) {
    add(value.first);
    add(value.second);
  } else if constexpr (!std::is_pointer_v<Type> && !requires { value.target_type(); }) {
    boost::pfr::for_each_field(value, add);
  }
  return text;
}

/// Adds every field of a request as an input, so that a new field cannot be forgotten.
template <class Request>
void add_fields(Inputs& inputs, const Request& request) {
  boost::pfr::for_each_field_with_name(request, [&](std::string_view name, const auto& field) {
    inputs[replace_all(name, "_", " ")] += serialized(field) + "\n";
  });
}

/// Does the same for a request that only joins its bases, which must all be named.
template <class... Bases, class Request>
void add_fields_of_bases(Inputs& inputs, const Request& request) {
  static_assert(sizeof(Request) == (sizeof(Bases) + ...), "a field of the request is in none of these bases");
  (add_fields<Bases>(inputs, request), ...);
}

}  // namespace wheelsmith
