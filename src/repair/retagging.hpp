#pragma once

#include <map>

#include "policy/policy.hpp"
#include "repair/assembly.hpp"
#include "wheel/variant_needs.hpp"

// Without --edit-version-in, the version is set only in lines such as `__version__ = "1.0"`, and only in the
// project's __init__.py, __about__.py, *version*.py and top-level modules.
namespace wheelsmith::repair {

/// A new name for a wheel. What is not given stays.
struct Retag {
  NewNames names;
  std::optional<pep::Version> version;
  std::optional<Strings> local;
  std::optional<std::string> build;
  std::map<std::string, std::string> pins;
  /// The other projects that get the new version too, with their old ones.
  std::map<std::string, pep::Version> siblings;
  Strings edit_version_in;
  /// A label takes the place of the local version. Shared libraries stay plain wheels.
  bool as_variant = false;
  wheel::Origin origin;

  pep::WheelName applied_to(pep::WheelName name) const;
  pep::Version applied_to(const pep::Version& old) const;
};

/// The plan that gives a wheel a new name and new pins, and leaves its binaries alone. `libraries` is its
/// wheel of shared libraries, or null.
Plan plan_retag(const Original& original, const Retag& retag, const wheel::Facts* libraries,
                const policy::Policy& policy);

}  // namespace wheelsmith::repair
