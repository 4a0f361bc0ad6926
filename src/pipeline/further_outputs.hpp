#pragma once

#include "recipe/output.hpp"
#include "repair/request.hpp"
#include "store/derivation.hpp"
#include "toolchain/provisioner.hpp"

namespace wheelsmith::pipeline {

/// One of the files that a cell's compile gives, as the journal keeps it.
struct OutputFile {
  fs::path file;
  std::string sha256;
  recipe::Output::Kind kind = recipe::Output::Kind::Whole;
  std::string slimmed_for;
  fs::path libraries;  ///< The wheel of shared libraries that it requires, if any.
  std::shared_ptr<const store::Derivation> parent;  ///< Null for the repaired wheel itself.

  /// Returns the planned output that it is, for one of the cells that it serves.
  recipe::Output output_of(const recipe::Cell& cell, const policy::Gpus& gpus) const;
};

/// Makes a cell's planned outputs from its repaired wheel. The cell's own wheel comes first.
/// Files that only lead to others are deleted. `toolkit` is the version that compiled it.
std::vector<OutputFile> make_outputs(const fs::path& repaired, const recipe::Cell& cell,
                                     const std::string& toolkit, const repair::OutputSettings& settings,
                                     const toolchain::Provisioner& provisioner, Strings& notes);

}  // namespace wheelsmith::pipeline
