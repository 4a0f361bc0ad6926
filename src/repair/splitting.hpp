#pragma once

#include "policy/policy.hpp"
#include "repair/assembly.hpp"

namespace wheelsmith::repair {

/// How the wheels of one variant become a wheel of shared libraries, and the rest of each.
struct SplitPlan {
  /// The wheel that the shared one is made from.
  const Original* donor = nullptr;
  Plan libraries;
  std::vector<Plan> remainders;  ///< In the order of the wheels.
  /// A fingerprint of the files that move, by which the gate tells that two wheels belong together.
  std::string contents;
};

/// Throws Rejected if the wheels have no library in common.
SplitPlan plan_split(const std::vector<const Original*>& wheels, const policy::Policy& policy);

}  // namespace wheelsmith::repair
