#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

namespace wheelsmith {

using Strings = std::vector<std::string>;

template <class Range, class Item>
bool contains(const Range& range, const Item& item) {
  return std::find(std::begin(range), std::end(range), item) != std::end(range);
}

template <class Item, class Range>
void append(std::vector<Item>& list, const Range& more) {
  list.insert(list.end(), std::begin(more), std::end(more));
}

template <class Item>
void add_unique(std::vector<Item>& list, std::type_identity_t<Item> item) {
  if (!contains(list, item)) list.push_back(std::move(item));
}

/// What `function`, or a pointer to a member, gives for each item.
template <class Range, class Function>
auto mapped(const Range& range, Function function) {
  std::vector<std::decay_t<std::invoke_result_t<Function, decltype(*std::begin(range))>>> results;
  results.reserve(std::size(range));
  for (const auto& item : range) results.push_back(std::invoke(function, item));
  return results;
}

/// The first item whose `key` equals `wanted`, or null.
template <class Range, class Key, class Wanted>
auto find_by(Range& range, Key key, const Wanted& wanted) -> decltype(&*std::begin(range)) {
  for (auto& item : range) {
    if (std::invoke(key, item) == wanted) return &item;
  }
  return nullptr;
}

}  // namespace wheelsmith
