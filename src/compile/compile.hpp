#pragma once

#include <string>

#include "base/inputs.hpp"
#include "compile/environment.hpp"
#include "compile/origins.hpp"
#include "compile/outside_inputs.hpp"
#include "compile/sources.hpp"
#include "toolchain/cell_tools.hpp"

namespace wheelsmith::compile {

class Supervisor;

struct Request {
  const recipe::Cell& cell;
  const toolchain::CellTools& tools;
  const Sources& sources;
  fs::path tree;  ///< Its parent folder belongs to the cell, and gets a few working files.
  fs::path output_folder;
  unsigned jobs = 1;
  /// If the tree has been opened since it was laid out, go on with it as it is.
  bool keeps_edits = false;
  /// A fingerprint of all that the wheel depends on. If it is set, a compile that was stopped with the same
  /// one goes on in its tree.
  std::string checkpoint;
  /// The files and folders outside the sources that the recipe names.
  Paths named_files;
  Supervisor* supervisor = nullptr;  ///< Without one, no compiler waits for memory or uses a shared cache.
};

struct Result {
  fs::path wheel;
  Strings build_packages;  ///< "NAME==VERSION"
  bool was_opened = false;
  std::string suite;  ///< As in TreeState.
  OutsideInputs outside_inputs;
  UnknownOrigins unknown_origins;
  Strings warnings;
};

/// The same for requests that would give the same wheel.
Inputs inputs_of(const Request& request);

/// What the backend of the project in that folder needs.
Strings backend_requirements(const fs::path& project);
/// The recipe's build requirements, and the backend's too if the project is at hand.
Strings known_requirements(const recipe::Cell& cell);

/// A command, still without its argv, that runs in a tree as its build does. The tree then counts as opened.
sys::Command open_tree(const recipe::Cell& cell, const toolchain::CellTools& tools, BuildDirs dirs,
                       const toolchain::Provisioner& provisioner);

/// Lays out the sources, runs the recipe's steps, and has the project's own backend build a wheel.
/// Throws Rejected with the first real error if any of that fails; the tree then stays as it is.
Result compile(const Request& request, const toolchain::Provisioner& provisioner, sys::File& log);

/// Runs the same build as a shard, whose wheel holds placeholders and is deleted. Returns that wheel's name,
/// or nothing if the build ended early because it needs the files of other shards.
std::string compile_shard(const Request& request, const toolchain::Provisioner& provisioner, sys::File& log);

/// These two do the same, but ask the backend for the source distribution, or only for the version.
fs::path build_sdist(const Request& request, const toolchain::Provisioner& provisioner, sys::File& log);
pep::Version version_from_backend(const Request& request, const toolchain::Provisioner& provisioner,
                                  sys::File& log);

}  // namespace wheelsmith::compile
