#pragma once

#include "recipe/cell.hpp"
#include "store/cache.hpp"
#include "toolchain/cell_tools.hpp"

// For a project that builds on the wheels of another.
namespace wheelsmith::pipeline {

struct BaseWheels {
  Paths files;
  Value::List identities;  ///< Each one's name and hash, for the manifest.
  /// By a project's own name, the one that its wheel has if a variant has renamed it.
  std::map<std::string, std::string> names;
};

/// Picks the cell's wheel of each project in `given`, lets the build see it, and pins it.
/// Returns those wheels. Throws Error unless each project has exactly one.
BaseWheels build_on(const Paths& given, recipe::Cell& cell, toolchain::CellTools& tools,
                    const store::Cache& cache);

}  // namespace wheelsmith::pipeline
