#pragma once

#include <string>

#include "compile/sources.hpp"
#include "toolchain/cell_tools.hpp"

namespace wheelsmith::compile {

struct Request {
  const recipe::Cell& cell;
  const toolchain::CellTools& tools;
  const Sources& sources;
  fs::path tree;  ///< Its parent folder belongs to the cell, and gets a few working files.
  fs::path output_folder;
  unsigned jobs = 1;
};

struct Result {
  fs::path wheel;
  Strings build_packages;  ///< "NAME==VERSION"
};

/// The same for requests that would give the same wheel.
std::string fingerprint(const Request& request);

/// Lays out the sources, runs the recipe's steps, and has the project's own backend build a wheel.
/// Throws Rejected with the first real error if any of that fails; the tree then stays as it is.
Result compile(const Request& request, const toolchain::Provider& provider, sys::File& log);

}  // namespace wheelsmith::compile
