#include "audit/release.hpp"

#include "compare/pairing.hpp"

namespace wheelsmith::audit {

const compare::Profile* Release::predecessor_of(const WheelSummary& wheel) const {
  return compare::predecessor_of(wheel, baseline, profiles());
}

bool Release::serves(const std::string& system, pep::Python python) const {
  return std::ranges::any_of(
      wheels, [&](const WheelSummary* wheel) { return wheel->installs_on(system) && wheel->serves(python); });
}

}  // namespace wheelsmith::audit
