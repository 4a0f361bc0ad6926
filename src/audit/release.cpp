#include "audit/release.hpp"

namespace wheelsmith::audit {

const Digest* Release::predecessor_of(const Digest& wheel) const {
  const Digest* found = nullptr;
  for (const Digest* old : baseline) {
    if (old->system == wheel.system && (!found || old->name->abis == wheel.name->abis)) found = old;
  }
  return found;
}

bool Release::serves(const std::string& system, pep::Python python) const {
  return std::ranges::any_of(
      wheels, [&](const Digest* wheel) { return wheel->installs_on(system) && wheel->serves(python); });
}

}  // namespace wheelsmith::audit
