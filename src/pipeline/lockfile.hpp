#pragma once

// A lock fixes what may change from one minute or machine to the next, so that every cell builds one thing.
// docs/nightlies.md describes the format.

#include <set>
#include "compile/sources.hpp"
#include "pipeline/source_counts.hpp"
#include "recipe/plan.hpp"
#include "store/provenance.hpp"
#include "toolchain/provisioner.hpp"

// pip 25.3 and later resolve packages from their metadata alone. An older pip downloads each wheel, which is
// then deleted. In a source folder of over 1,000 files, each top-level folder is locked as one. A cell that
// this machine cannot build gets no tools or packages.
namespace wheelsmith::pipeline {

class Lock {
 public:
  /// Fixes the time, the commits and the version. It fetches the sources, and the tools only if a nightly's
  /// version has to be asked of the backend.
  static Lock of_sources(const recipe::Recipe& recipe, recipe::Selection selection, bool is_nightly,
                         std::int64_t time, const toolchain::Provisioner& provisioner);
  /// Returns the lock of a cell that has been compiled, for its manifest. It fetches nothing.
  static Lock of_build(const recipe::Cell& cell, const store::Provenance& made_from, std::int64_t time,
                       const toolchain::Provisioner& provisioner);
  /// Also takes a wheel's manifest. Throws Error for a file that is damaged, or from a later release.
  static Lock read(const fs::path& file);

  /// Also fixes the cells' tools, which it gets in order to learn their versions, and their packages, which
  /// it only resolves.
  void add_tools(const std::vector<recipe::Cell>& cells, const toolchain::Provisioner& provisioner);

  /// Also fixes the files of the cells' source folders that git does not track.
  void add_folders(const std::vector<recipe::Cell>& cells, compile::Snapshots& snapshots);

  /// The selected cells, held to the lock. Throws Error if it does not have one of them.
  std::vector<recipe::Cell> plan(const recipe::Recipe& recipe, recipe::Selection selection,
                                 const policy::Policy& policy) const;
  /// Makes the provisioner get the locked packages.
  void pin(const toolchain::Provisioner& provisioner) const;

  std::int64_t time() const { return document_.at("time").integer(); }
  const Value& document() const { return document_; }
  std::string text() const;
  /// Returns the project's name, and those of the variants that have their own.
  Strings projects() const;
  std::vector<recipe::Axis> newest() const { return recipe::read_axes(document_["newest"]); }
  SourceCounts source_counts(const recipe::Cell& cell) const;
  /// Each cell's, with its local part.
  Strings versions() const;

 private:
  Lock(const std::string& project, std::int64_t time, bool is_nightly, const Value& commits);
  explicit Lock(Value document) : document_(std::move(document)) {}
  void add_folders(const recipe::Cell& cell, const store::Provenance& made_from);
  void add_pins(const toolchain::Provisioner& provisioner);
  /// `checked` gathers the local checkouts, so that git is asked once about each.
  void hold(recipe::Cell& cell, std::set<fs::path>& checked) const;
  void hold_sources(recipe::Cell& cell, std::set<fs::path>& checked) const;

  Value document_;
};

/// Throws Error if a locked file of a source folder has changed or is gone. As in git, new files do not
/// count.
void require_locked_files(const recipe::Cell& cell, const compile::Sources& sources);
/// Throws Error unless the tools are of the versions that the cell is locked to.
void require_locked_tools(const recipe::Cell& cell, const std::vector<toolchain::Tool>& tools);

}  // namespace wheelsmith::pipeline
