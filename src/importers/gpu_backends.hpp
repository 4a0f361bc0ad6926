#pragma once

#include <string>
#include <vector>

#include "gpu/target.hpp"
#include "importers/build_files.hpp"
#include "policy/config.hpp"

// Where a project has several switches for one family, a script's variable wins over CMake's options, and an
// outer project's option over a vendored one's.
namespace wheelsmith::importers {

struct OptionValue {
  BuildOption option;
  std::string value;
};

/// A GPU family that a project can be built for.
struct GpuBackend {
  gpu::Family family = gpu::Family::Cpu;
  /// Why it is taken to have it, such as "CMakeLists.txt names HIP".
  std::string evidence;
  /// What turns it on, and another family's off. Empty if the build finds it by itself, or seems to.
  std::vector<OptionValue> switches;
  /// What replaces the project's own choice of GPU targets.
  std::vector<OptionValue> target_lists;
  /// The GPU's compiler, if the project compiles its kernels as C++.
  std::string cxx_compiler;
  /// The parts of the toolkit that it uses.
  Strings parts;
};

std::vector<GpuBackend> find_gpu_backends(const ProjectTree& project, const BuildFiles& build,
                                          const policy::Config& config);

/// The values that a table of init.toml gives to the variables that the build reads.
std::vector<OptionValue> usual_values(const BuildFiles& build, const Value& variables);

}  // namespace wheelsmith::importers
