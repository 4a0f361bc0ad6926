#pragma once

#include <vector>

#include "audit/wheel_summary.hpp"

namespace wheelsmith::audit {

/// The wheels of one project, version and variant: the same name, down to the local version. All have names.
struct Release {
  std::vector<const WheelSummary*> wheels;
  /// The baseline's wheels of the variant that this one follows.
  compare::Profiles baseline;
  /// The baseline's variants that nothing follows. Only the project's first release has them.
  Strings variants_left_behind;
  /// Those of the first wheel.
  const Options& options;
  const policy::Policy& policy;

  compare::Profiles profiles() const { return {wheels.begin(), wheels.end()}; }
  /// Returns the baseline's wheel that this one follows, or null.
  const compare::Profile* predecessor_of(const WheelSummary& wheel) const;
  bool serves(const std::string& system, pep::Python python) const;
};

}  // namespace wheelsmith::audit
