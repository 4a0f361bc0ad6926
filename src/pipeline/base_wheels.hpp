#pragma once

#include "recipe/cell.hpp"
#include "store/cache.hpp"
#include "toolchain/cell_tools.hpp"

// For a project that builds on the wheels of another.
namespace wheelsmith::pipeline {

struct ChosenWheels {
  Paths files;
  Value::List identities;  ///< Each one's name and hash, for the manifest.

  void add(const fs::path& wheel, const std::string& sha256);
};

struct BaseWheels {
  ChosenWheels built_on;
  /// On a package's stable ABI, this has the cell's own release of it, or none if that is left to the index.
  ChosenWheels tested_with;
  /// By a project's own name, the one that its wheel has if a variant has renamed it.
  std::map<std::string, std::string> names;
};

/// Returns the wheel in `given` of a release of an axis's package, if one fits the cell.
std::optional<fs::path> given_release(const Paths& given, const recipe::Cell& cell,
                                      const std::string& package, const std::string& series);

/// Picks the cell's wheel of each project in `given`, lets the build see it, and pins it.
/// Returns those wheels. Throws Error unless each project has exactly one.
BaseWheels build_on(const Paths& given, recipe::Cell& cell, toolchain::CellTools& tools,
                    const store::Cache& cache);

}  // namespace wheelsmith::pipeline
