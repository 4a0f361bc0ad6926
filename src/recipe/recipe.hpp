#pragma once

#include <string>
#include <vector>

#include "policy/config.hpp"
#include "recipe/condition.hpp"

namespace wheelsmith::recipe {

/// A recipe as written, checked against the schema.
struct Recipe {
  fs::path file;
  Paths files;  ///< It, and those that it extends.
  /// The defaults, then the recipes that it extends, then itself.
  std::vector<Value> layers;
  std::string project;
  std::string version;          ///< Empty if only the build backend can tell.
  std::string requires_python;  ///< From pyproject.toml, where that is at hand.

  /// `name` is a file, a folder or a shipped recipe; if empty, the current folder. Shipped recipes are read
  /// from the binary, and their paths point into `shipped_root`, which need not exist yet.
  static Recipe load(const std::string& name, const policy::Config& config, const fs::path& shipped_root);

  /// The layers merged, without anything that has a condition.
  Value unconditional() const;
  /// The layers merged, each with those of its overrides and entries that hold.
  Value under(const ConditionContext& context) const;
};

/// Makes the relative paths in a document absolute, from the file that each was written in.
Value with_absolute_paths(const Value& table, std::string_view name = "");

}  // namespace wheelsmith::recipe
