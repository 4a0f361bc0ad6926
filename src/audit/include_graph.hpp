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
  /// It and the others that are missing from the same folder or SDK.
  std::set<std::string> names;
  /// Whether it would be in one of the wheel's own folders of headers, rather than in some SDK.
  bool is_own = false;
  Strings includers;
  /// From a header that no other includes down to the first of the includers.
  Strings chain;

  /// "it includes <a.h>, ...", about the first includer.
  std::string describe() const;
};

/// The ones with the most includers first. A header that is only ever included under an #if is left out, as
/// it is for some other platform or option.
std::vector<MissingInclude> find_missing_includes(const Subject& wheel);

}  // namespace wheelsmith::audit
