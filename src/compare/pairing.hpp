#pragma once

// Finds the old wheels that each new wheel replaces.

#include "compare/source.hpp"

namespace wheelsmith::compare {

/// The new wheels of one variant and version, and the old ones that they follow. Both are positions.
struct Succession {
  std::vector<size_t> older;  ///< Empty for a variant that is new.
  std::vector<size_t> newer;
};

struct Pairing {
  std::vector<Succession> successions;
  /// The wheels of the previous release whose variants nothing follows.
  std::vector<size_t> left_behind;
};

/// A variant follows the same one, or else the one that differs only in the releases of its toolkit and
/// packages, as +cu128 follows +cu126. Of several releases, it follows the latest that is not later than
/// itself, and a final release passes over pre-releases. Shared libraries count as a part of the wheels that
/// require them.
Pairing pair_variants(const Sources& older, const std::vector<store::Identity>& newer,
                      const policy::Platforms& platforms);

/// Orders the releases of a project. The wheels of one release differ only in their variants and tags.
std::pair<pep::Version, std::string> release_order(const pep::WheelName& name);
/// Returns "+cu126", a wheel variant's label, or nothing for a wheel with neither.
std::string variant_text(const pep::WheelName& name);

/// Returns the old wheel that users of `wheel` come from, which has the same system and if possible the same
/// Python; or null. `newer` are the wheel and its siblings.
const Profile* predecessor_of(const Profile& wheel, const Profiles& older, const Profiles& newer);

}  // namespace wheelsmith::compare
