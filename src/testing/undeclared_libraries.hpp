#pragma once

#include "policy/policy.hpp"

namespace wheelsmith::testing {

/// What an import really loaded.
struct Loaded {
  Paths files;
  Strings opened;  ///< By ctypes.
  fs::path environment;
  fs::path standard_library;
};

/// The loaded libraries that a user would not have: those that are not in the environment, not Python's own,
/// not on every host, and not `external`. An import that used one passed for the wrong reason.
Paths undeclared_libraries(const Loaded& loaded, const Strings& external, const policy::Policy& policy);

}  // namespace wheelsmith::testing
