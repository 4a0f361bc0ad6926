#pragma once

#include <string>
#include <vector>

#include "toolchain/compiler.hpp"
#include "toolchain/gpu_toolkit.hpp"

namespace wheelsmith::toolchain {

/// What one variant is compiled with.
///
/// A build sees one folder of small scripts under the usual names: cc, c++, gcc, g++, ar, nvcc, hipcc. They
/// add ccache and the flags that make the result portable, so no build system has to be taught about either.
struct Toolchain {
  /// It has the sysroot and the C++ runtime, even if the recipe chose a clang on top of it.
  Compiler compiler;
  GpuToolkit gpu;
  std::vector<Tool> tools;
  /// Holds bin/, and sdk/ for $CUDA_HOME or $ROCM_PATH. Its name changes whenever any part does.
  fs::path folder;
  /// All but PATH.
  sys::Environment environment;
  /// The user's PATH, without the compilers of other GPU families.
  std::string users_path;
  /// Where the runtime libraries are, for repair.
  Paths library_folders;
  /// The compilers' OpenMP runtimes, under each of their names. The folder links to them in openmp/lib.
  Paths openmp;
  /// What compiles a GPU source file into an extension, but for the file names; empty for a CPU variant.
  Strings extension_compiler;
};

GpuToolkit find_gpu_toolkit(const recipe::Variant& variant, const policy::LinuxTag& platform,
                            const Provisioner& provisioner);

Toolchain prepare_toolchain(const recipe::Variant& variant, const policy::LinuxTag& platform,
                            const Provisioner& provisioner);

}  // namespace wheelsmith::toolchain
