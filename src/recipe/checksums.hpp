#pragma once

#include "recipe/plan.hpp"

namespace wheelsmith::recipe {

/// A place in a recipe that has, or lacks, a sha256.
struct Checksum {
  Value stated;  ///< Null if it is missing.
  /// The `url`, `sdist`, `file` or `path` beside it; null if that is inherited.
  Field subject;
  /// The files that cells check against it. A local one has a path for its one address.
  std::vector<Download> files;

  const Place& place() const { return stated.is_null() ? subject.value.place() : stated.place(); }
};

/// Those that the selected cells use, from the recipe and from all that it extends.
std::vector<Checksum> find_checksums(Recipe recipe, const Selection& selection, const policy::Policy& policy);

/// The recipe's text with that hash, and all else as it was. Lines before the place keep their numbers.
/// Throws Error if that cannot be done safely.
std::string with_checksum(const std::string& text, const Checksum& checksum, const std::string& sha256);

}  // namespace wheelsmith::recipe
