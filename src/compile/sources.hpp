#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compile/snapshots.hpp"
#include "recipe/cell.hpp"
#include "toolchain/provisioner.hpp"

namespace wheelsmith::compile {

/// A cell's sources and patches, fetched and checked, ready to be laid out any number of times.
class Sources {
 public:
  /// The snapshots must outlive this.
  Sources(const recipe::Cell& cell, const toolchain::Provisioner& provisioner, Snapshots& snapshots);

  /// Commits and checksums, which change whenever the tree would.
  const Value& identity() const { return identity_; }

  /// Returns null unless the cell's source of that number is a local folder.
  const Snapshots::Folder* snapshot_of(size_t source) const { return fetched_.at(source).snapshot; }

  /// Makes the patched tree afresh. Throws Rejected if a patch does not apply.
  void lay_out(const fs::path& tree, sys::File& log) const;

 private:
  struct Fetched {
    recipe::Source source;
    std::optional<LocalTree> folder;
    fs::path file;  ///< If there is no folder.
    const Snapshots::Folder* snapshot = nullptr;
  };

  std::vector<Fetched> fetched_;
  std::vector<recipe::Patch> patches_;
  fs::path patch_program_;
  Value identity_;
};

/// Returns a fingerprint of the scripts and pytest settings of the cell's suite, in a tree that has just been
/// laid out. Other files do not count, since running tests by hand leaves many behind.
std::string fingerprint_of_suite(const recipe::Cell& cell, const fs::path& tree);

/// The same for cells that have the same sources and patches.
std::string source_settings(const recipe::Cell& cell);

}  // namespace wheelsmith::compile
