#pragma once

#include <string>
#include <string_view>

#include "gpu/target.hpp"
#include "policy/config.hpp"

namespace wheelsmith::recipe {

/// The parts that a recipe can add to a GPU toolkit, such as cuBLAS or rocFFT.
class ToolkitParts {
 public:
  ToolkitParts(gpu::Family family, const policy::Config& config);

  /// The part that has a header, a library, or a package or target of CMake's. Empty if there is none.
  std::string providing(std::string_view name) const;
  /// The recipe's line that asks for these parts.
  std::string line_for(const Strings& parts) const;

 private:
  gpu::Family family_;
  Value settings_;
};

}  // namespace wheelsmith::recipe
