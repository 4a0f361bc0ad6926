#pragma once

#include "recipe/cell.hpp"
#include "repair/request.hpp"
#include "toolchain/provisioner.hpp"

namespace wheelsmith::pipeline {

/// One of the files that a cell's compile gives, as the journal keeps it.
struct OutputFile {
  fs::path file;
  std::string sha256;
  std::string slimmed_for;  ///< A value of --arch; empty if it has all of the cell's targets.
  fs::path libraries;       ///< The wheel of shared libraries that it requires, if any.
  bool holds_libraries = false;
  Value parent;  ///< For its manifest; null for the repaired wheel itself.

  Value json() const;
  static OutputFile from_json(const Value& json);
};

/// Applies a cell's [output] settings to its repaired wheel: slim, then split, then variants. The cell's own
/// wheel comes first. Files that only lead to others are deleted. `toolkit` is the version that compiled it.
std::vector<OutputFile> make_outputs(const fs::path& repaired, const recipe::Cell& cell,
                                     const std::string& toolkit, const repair::OutputSettings& settings,
                                     const toolchain::Provisioner& provisioner, Strings& notes);

}  // namespace wheelsmith::pipeline
