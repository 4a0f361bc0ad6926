#pragma once

#include <memory>

#include "base/lists.hpp"

namespace wheelsmith::store {

struct WheelId {
  std::string file;
  std::string sha256;

  bool operator==(const WheelId&) const = default;
};

/// How a wheel was made from another.
struct Derivation {
  /// These two name the wheel whose members it has.
  std::string file;
  std::string sha256;
  std::string how;              ///< "retag", "slim" or "split".
  std::vector<WheelId> others;  ///< A wheel of shared libraries was split from these too.
  bool only_metadata_changed = false;
  Strings targets;  ///< The GPUs that it was slimmed for.
  /// A fingerprint of the files that a split moved, the same for both halves.
  std::string shared_libraries;
  bool in_build = false;                     ///< Whether `build` made it, and not a command of its own.
  std::shared_ptr<const Derivation> parent;  ///< How that wheel was made in turn, or null.
};

}  // namespace wheelsmith::store
