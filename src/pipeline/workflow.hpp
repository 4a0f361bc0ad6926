#pragma once

#include "recipe/cell.hpp"

namespace wheelsmith::pipeline {

/// A workflow for GitHub Actions, as `init --workflow` writes it.
struct Workflow {
  enum class Kind : std::uint8_t { Nightly, Release };

  std::string text;
  Strings warnings;  ///< What will not work on GitHub's runners.

  /// `recipe` is the value of -r in the repository's root, which is the current folder. Throws Error for one
  /// that the workflow could not pass on.
  static Workflow of(Kind kind, const std::string& recipe, const std::vector<recipe::Cell>& cells);
};

}  // namespace wheelsmith::pipeline
