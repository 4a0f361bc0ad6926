#pragma once

#include <map>
#include <optional>
#include <string>

#include "recipe/condition.hpp"
#include "sys/host.hpp"

namespace wheelsmith::recipe {

/// What `{{name}}` stands for. A name with no value is valid, but cannot be used for this cell.
using Variables = std::map<std::string, std::optional<std::string>>;

/// The built-in variables, and those of the [vars] table, each of which may use the ones before it.
Variables variables_for(const Cell& cell, const Value& vars);

/// Fills in every string of a document. `{{recipe_dir}}` is the folder of the file that the string is in.
/// In a shell command, each value is quoted. Throws an Error with file and line for an unknown name.
Value substitute(const Value& document, const Variables& variables);

/// Fills in ${NAME} and ${NAME:-default}, from `environment` or else from this process's. A plain $ is left
/// alone, for the sake of $ORIGIN. Throws an Error with file and line for a name that is not set.
std::string expand_environment(const Value& setting, const sys::Environment& environment);

/// Whether `expand_environment` would read that variable for this text.
inline bool names_variable(std::string_view text, const std::string& name) {
  return text.contains("${" + name + "}") || text.contains("${" + name + ":-");
}

/// For each `{{recipe_dir}}` in a document, the text from there to the end of its line, filled in. It starts
/// with a path, but only the file system can tell where that ends.
Strings recipe_references(const Value& document, const Variables& variables);

}  // namespace wheelsmith::recipe
