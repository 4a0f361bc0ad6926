#pragma once

#include "compile/compile.hpp"
#include "pipeline/build.hpp"
#include "pipeline/memo.hpp"

namespace wheelsmith::pipeline {

/// The files and folders of a run that may lie among its sources, and are none.
Paths paths_to_avoid(const Request& request, const toolchain::Provisioner& provisioner);

/// What the cells of one run have in common.
struct Shared {
  const Request& request;
  const toolchain::Provisioner& provisioner;
  compile::Snapshots snapshots{provisioner.fetcher().cache, paths_to_avoid(request, provisioner)};
  Memo<toolchain::Toolchain> toolchains;
  Memo<compile::Sources> sources;
  /// The cell that first made each file name. Every Python's cell makes the same abi3 or pure wheel.
  Memo<std::string> makers;
};

/// In the cache, for a cell's tree, log and journal.
fs::path work_folder(const recipe::Cell& cell, const Shared& shared);
const compile::Sources& sources_for(const recipe::Cell& cell, Shared& shared);
toolchain::CellTools tools_for(const recipe::Cell& cell, Shared& shared);

/// A command, still without its argv, that runs in the tree of the request's one cell as its build does.
/// Throws Error if there is no tree.
sys::Command open_tree(const Request& request, const toolchain::Provisioner& provisioner);

}  // namespace wheelsmith::pipeline
