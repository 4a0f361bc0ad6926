#pragma once

#include <map>
#include <mutex>

#include "compile/sources.hpp"
#include "pipeline/build.hpp"
#include "pipeline/memo.hpp"
#include "toolchain/toolchain.hpp"

namespace wheelsmith::pipeline {

/// What the cells of one build have in common.
struct Shared {
  const Request& request;
  const toolchain::Provider& provider;
  Memo<toolchain::Toolchain> toolchains;
  Memo<compile::Sources> sources;
  /// The cell that first made each file name. Every Python's cell makes the same abi3 or pure wheel.
  Memo<std::string> makers;
};

/// Throws only Interrupted.
CellResult run_cell(const recipe::Cell& cell, Shared& shared, unsigned jobs);

}  // namespace wheelsmith::pipeline
