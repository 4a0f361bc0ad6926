#pragma once

#include "audit/audit.hpp"

// A file of waivers has a recipe's [[audit.waiver]] tables. It may be a whole recipe, or a pyproject.toml.
namespace wheelsmith::audit {

struct WaiverFile {
  std::vector<recipe::Waiver> waivers;
  /// The waivers that have a `when`. Only a recipe's cell can decide those, so they are not in `waivers`.
  Value::List conditional;

  /// Throws an Error that names the file and the line if it is no valid recipe.
  static WaiverFile read(const fs::path& file);
};

/// Returns waivers for the errors and warnings of an audit. They also match the same findings in later
/// versions and for other Pythons, but no new file or item, and no warning that has become an error.
std::vector<recipe::Waiver> waivers_for(const Result& result);

/// Adds waivers to the end of a file, which is made if it is missing. The rest of the file stays as it is.
void append_waivers(const fs::path& file, const std::vector<recipe::Waiver>& waivers);

}  // namespace wheelsmith::audit
