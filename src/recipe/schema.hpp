#pragma once

#include <string>
#include <string_view>

#include "base/value.hpp"

namespace wheelsmith::recipe {

enum class Type : std::uint8_t {
  Flag,
  Count,
  Size,
  Text,
  Choice,
  Sha256,
  Path,       ///< Relative to the file that it is written in.
  Paths,      ///< A later file or override adds to it.
  Location,   ///< An address, or else such a path.
  Locations,  ///< A later file or override adds to it.
  InnerPath,  ///< Relative, and without "..".
  Variable,   ///< The name of an environment variable.
  Texts,      ///< A later file or override adds to it.
  Selection,  ///< Strings too, but replaced as a whole.
  Requirements,
  Map,  ///< Any keys, with strings for values.
  LocationMap,
  Axes,  ///< Packages, each with a list of its releases.
  Table,
  Tables,
  Condition,
};

struct Key {
  std::string_view table;  ///< "audit.waiver"; empty at the top.
  std::string_view name;
  Type type;
  std::string_view choices;

  /// The `table` of the keys inside this one.
  std::string inner_table() const;
};

/// Null if the table has no such key.
const Key* find_key(std::string_view table, std::string_view name);

/// Those of a table, in the manual's order.
std::vector<const Key*> keys_of(std::string_view table);

/// Checks a recipe as written, the parts that no cell will use included: keys, types and simple formats.
/// Throws an Error with file and line.
void check_against_schema(const Value& document);

}  // namespace wheelsmith::recipe
