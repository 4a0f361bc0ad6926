#include "audit/release.hpp"

namespace wheelsmith::audit {

const WheelSummary* Release::predecessor_of(const WheelSummary& wheel) const {
  const WheelSummary* found = nullptr;
  for (const WheelSummary* old : baseline) {
    if (old->system == wheel.system && old->name->label == wheel.name->label &&
        (!found || old->name->abis == wheel.name->abis))
      found = old;
  }
  return found;
}

bool Release::serves(const std::string& system, pep::Python python) const {
  return std::ranges::any_of(
      wheels, [&](const WheelSummary* wheel) { return wheel->installs_on(system) && wheel->serves(python); });
}

}  // namespace wheelsmith::audit
