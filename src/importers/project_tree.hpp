#pragma once

#include <string>

#include "base/value.hpp"
#include "sys/path.hpp"

namespace wheelsmith::importers {

/// A project's folder, as `init` sees it. Paths are relative to the folder.
struct ProjectTree {
  fs::path folder;
  Paths files;  ///< The shallowest first.
  Value pyproject;
  Value rules;  ///< configs/init.toml

  static ProjectTree read(const fs::path& folder, Value rules);

  bool has(const fs::path& file) const { return contains(files, file); }
  std::string text_of(const fs::path& file) const;
  /// The files whose names match a glob, apart from those of tests, examples and the like.
  Paths named(const Strings& globs) const;
  /// The C, C++ and GPU sources among those, without the vendored ones.
  Paths own_sources() const;
  /// The values of a field of PKG-INFO, which a source distribution has.
  Strings metadata(std::string_view field) const;
};

}  // namespace wheelsmith::importers
