#pragma once

// All that becomes of a wheel's members in a repair, a retag, a slim or a split. Making it writes nothing.

#include <map>
#include <set>

#include "elf/editor.hpp"
#include "gpu/pruned_file.hpp"
#include "pep/headers.hpp"
#include "pep/wheel_name.hpp"
#include "policy/platforms.hpp"
#include "repair/library_files.hpp"
#include "repair/packages.hpp"
#include "repair/request.hpp"

namespace wheelsmith::repair {

struct Bundled {
  std::string member;
  fs::path source;
  const LibraryFile* file = nullptr;
  elf::Edits edits;
  Package package;
  Strings license_members;
};

struct Plan {
  pep::WheelName name;
  Strings requirements;         ///< Every Requires-Dist of the new wheel.
  std::string requires_python;  ///< Empty if the field stays as it is.
  bool keeps_tags_in_wheel_file = true;
  /// In place of the wheel's own, for a wheel of another project.
  std::optional<pep::Headers> metadata;

  // Of the wheel's own members, by name.
  std::map<std::string, elf::Edits> edits;
  std::set<std::string> removed;
  std::map<std::string, std::vector<gpu::Pruning>> pruned;
  std::map<std::string, std::string> rewritten;  ///< Or added, if the wheel has no such member.
  /// Each leaves a launcher behind.
  std::map<std::string, std::string> moved_programs;

  std::vector<Bundled> bundled;
  std::map<std::string, fs::path> added_files;
  /// The content of each small library that gives a bundled one a second name.
  std::map<std::string, std::string> aliases;
  /// The installed paths of the libraries that vendors' wheels will provide.
  std::set<std::string> promised;
  /// The names that are left to the host for where they were found.
  std::set<std::string> excluded;
  /// The symbols without a version that only newer systems have.
  std::vector<policy::HostNeed> symbol_needs;
  /// The symbols that did not resolve before any edit, and that were let through.
  std::set<std::string, std::less<>> unresolved_symbols;

  std::vector<Change> changes;
  Strings notes;

  void record(std::string path, std::string what, std::string why) {
    changes.push_back({.path = std::move(path), .what = std::move(what), .why = std::move(why)});
  }
};

}  // namespace wheelsmith::repair
