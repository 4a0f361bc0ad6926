#pragma once

#include "wheel/facts.hpp"

namespace wheelsmith::compare {

/// A wheel, followed by its shared libraries if it has any.
using Parts = std::vector<const wheel::Facts*>;

struct RemovedExport {
  std::string library;  ///< Its path in the old wheel.
  std::string symbol;   ///< Mangled.
  std::string version;  ///< Set if the new library has the symbol only under other versions.
  /// A weak one is usually an instance of a template, of which each user has a copy.
  bool is_weak = false;
  Strings needed_by;  ///< "WHEEL: PATH" for each downstream binary that will no longer load.
};

/// A library that a downstream binary links by a name which the new wheel no longer has.
struct RemovedLibrary {
  std::string name;
  Strings needed_by;
};

struct ExportChanges {
  std::vector<RemovedExport> symbols;  ///< Those that are needed come first, and weak ones last.
  std::vector<RemovedLibrary> libraries;
};

/// A symbol that has moved to a library which its old one loads is not removed. A library with a hash in its
/// name is private to the wheel, and counts only where a downstream wheel uses it.
ExportChanges removed_exports(const Parts& older, const Parts& newer,
                              const std::vector<const wheel::Facts*>& downstream);

/// Returns a member's path without what changes in every release: the version in .dist-info and .data, the
/// hash in a bundled library's name, and the Python in a module's.
std::string stable_path(std::string_view member);

}  // namespace wheelsmith::compare
