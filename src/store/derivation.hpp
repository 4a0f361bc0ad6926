#pragma once

#include "base/value.hpp"

namespace wheelsmith::store {

struct WheelId {
  std::string file;
  std::string sha256;
};

/// How a wheel was made from others.
struct Derivation {
  std::string how;  ///< "retag", "slim" or "split".
  /// The one whose members it has comes first. Only a wheel of shared libraries has more.
  std::vector<WheelId> parents;
  bool only_metadata_changed = false;
  Strings targets;  ///< That it was slimmed for.
  /// A fingerprint of the files that a split moved, the same for both halves.
  std::string shared_libraries;

  /// The manifest's "parent".
  Value json() const;
};

}  // namespace wheelsmith::store
