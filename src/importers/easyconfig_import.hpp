#pragma once

#include "base/value.hpp"
#include "policy/config.hpp"
#include "sys/path.hpp"

namespace wheelsmith::importers {

struct ImportedRecipe {
  Value document;
  /// What could not be carried over, each with its file and line.
  Strings left_out;
};

/// Converts an easyconfig's sources, patches, checksums and dependencies, for a recipe that will be in
/// `folder`. Throws an Error that names the file.
ImportedRecipe import_easyconfig(const fs::path& file, const fs::path& python, const fs::path& folder,
                                 const policy::Config& config);

}  // namespace wheelsmith::importers
