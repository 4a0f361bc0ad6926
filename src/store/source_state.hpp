#pragma once

#include <string>
#include <vector>

#include "base/value.hpp"

namespace wheelsmith::store {

/// The sources, patches and recipe files that a wheel was made from.
struct SourceState {
  struct Part {
    std::string name;
    std::string hash;
    /// The recipe holds its checksum, so cells can differ in it only by the recipe's own conditions.
    bool is_pinned = false;
    /// For a folder, the hash that older releases have in place of `hash`, which covers .git too.
    std::string old_hash;
  };

  std::vector<Part> parts;  ///< Empty if nothing is known.
  /// The recipe's Cell::source_rules; empty in a manifest of an older release.
  std::string rules;
  std::string cell;

  /// From a manifest's `made_from`.
  static SourceState read(const Value& made_from, const std::string& cell);

  /// A part that shows the two to be of different states, such as "the patch a.patch"; or empty. A part that
  /// one recipe gives only to some of its cells does not show that.
  std::string difference_from(const SourceState& other) const;
};

}  // namespace wheelsmith::store
