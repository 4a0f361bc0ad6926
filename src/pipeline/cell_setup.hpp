#pragma once

#include "compile/compile.hpp"
#include "pipeline/base_wheels.hpp"
#include "pipeline/build.hpp"
#include "pipeline/container_engine.hpp"
#include "pipeline/memo.hpp"
#include "repair/library_files.hpp"
#include "store/manifest.hpp"
#include "wheel/known_members.hpp"

namespace wheelsmith::compile {
struct RunResources;
}

namespace wheelsmith::pipeline {

/// The files and folders of a run that may lie among its sources, and are none.
Paths paths_to_avoid(const Request& request, const toolchain::Provisioner& provisioner);

/// A file in the output folder that an earlier build delivered.
struct EarlierFile {
  fs::path path;
  pep::WheelName name;
  store::Manifest manifest;
};

/// What the cells of one run have in common.
struct Shared {
  const Request& request;
  const toolchain::Provisioner& provisioner;
  const compile::RunResources* resources = nullptr;  ///< Only `build` has them.
  compile::Snapshots snapshots{provisioner.fetcher().cache, paths_to_avoid(request, provisioner)};
  /// A fingerprint of this release of wheelsmith.
  std::string program = provisioner.fetcher().cache.fingerprint_of({"/proc/self/exe"});
  std::string recipe_id = provisioner.fetcher().cache.id_of_recipe(request.recipe_file);
  Value container = own_container();
  Memo<toolchain::Toolchain> toolchains;
  Memo<compile::Sources> sources;
  mutable Memo<std::vector<EarlierFile>> earlier_files;  ///< As they were when the run began.
  /// Enough wheels for the dependencies of a few cells that use torch.
  mutable wheel::KnownMembers known_members{64};
  mutable repair::LibraryFiles libraries;
  /// By the name of an output, its hash and the cell that made it first.
  mutable std::map<std::string, std::pair<std::string, std::string>> claims;
  mutable std::mutex claims_mutex;

  /// Throws Rejected if another cell has made other bytes under that name.
  void claim(const std::string& file, const std::string& sha256, const recipe::Cell& cell) const;
};

/// In the cache, for a cell's tree, log and journal.
fs::path work_folder(const recipe::Cell& cell, const Shared& shared);
const compile::Sources& sources_for(const recipe::Cell& cell, Shared& shared);
/// Hashes of the files and folders that a cell's settings name through {{recipe_dir}}.
Value recipe_files(const Strings& references, const Shared& shared);

/// A cell with all that it is built from and with.
struct CellSetup {
  /// As planned, but for what --with and an old runtime add to it.
  recipe::Cell cell;
  const compile::Sources* sources = nullptr;
  toolchain::CellTools tools;
  BaseWheels base;
  Strings warnings;

  static CellSetup of(const recipe::Cell& planned, Shared& shared);
};

/// A command, still without its argv, that runs in the tree of the request's one cell as its build does.
/// Throws Error if there is no tree.
sys::Command open_tree(const Request& request, const toolchain::Provisioner& provisioner);

}  // namespace wheelsmith::pipeline
