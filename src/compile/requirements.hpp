#pragma once

#include "recipe/cell.hpp"
#include "toolchain/python.hpp"

namespace wheelsmith::compile {

/// What a build requires, which comes to light in steps: the recipe's, the project's, and then the backend's.
class Requirements {
 public:
  Requirements(const recipe::Cell& cell, toolchain::Interpreter python,
               const toolchain::Provisioner& provisioner);

  /// The environment that also meets these. Environments are shared, so one that falls short is not added to:
  /// a larger one takes its place.
  fs::path add(const Strings& more);

 private:
  toolchain::Interpreter python_;
  toolchain::Provisioner provisioner_;
  Strings all_;
  fs::path environment_;
};

}  // namespace wheelsmith::compile
