#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/lists.hpp"

namespace wheelsmith::audit {

struct Subject;

/// A file that the wheel's headers include whatever the build's settings, and that nothing installed
/// provides.
struct MissingInclude {
  std::string name;
  /// All the files that are missing from the same folder or SDK, including `name`.
  std::set<std::string> names;
  /// Whether it would be in one of the wheel's own folders of headers, rather than in some SDK.
  bool is_own = false;
  Strings includers;
  /// The chain of includes from a top-level header to the first of the includers.
  Strings chain;

  /// Returns a message about the first includer.
  std::string describe() const;
};

/// Returns the missing files, those with the most includers first. A header that is included only under an
/// #if is left out, since it is for another platform or option.
std::vector<MissingInclude> find_missing_includes(const Subject& wheel);

}  // namespace wheelsmith::audit
