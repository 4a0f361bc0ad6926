#pragma once

#include "compile/compile.hpp"

namespace wheelsmith::compile {

/// A submodule in a build's tree that is not as the project has it.
struct SubmoduleFault {
  std::string path;  ///< Relative to the tree.
  bool is_empty = false;
  /// Otherwise the sources are an archive, from which submodules may have been left out on purpose.
  bool is_in_checkout = false;
};

std::vector<SubmoduleFault> submodule_faults(const Request& request);

/// Returns what to tell the user. Of an archive's submodules, it names only those that seem to matter.
Strings explain(const std::vector<SubmoduleFault>& faults,
                const std::function<bool(const std::string& path)>& seems_to_matter);

}  // namespace wheelsmith::compile
