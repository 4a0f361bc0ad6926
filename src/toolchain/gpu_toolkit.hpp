#pragma once

#include <string>
#include <vector>

#include "recipe/cell.hpp"
#include "toolchain/provider.hpp"

namespace wheelsmith::toolchain {

/// CUDA or ROCm, wherever its parts came from. Empty for a CPU variant.
struct GpuToolkit {
  std::vector<Tool> tools;
  std::string compiler_name;  ///< "nvcc" or "hipcc".
  Strings compiler;           ///< The command.
  /// Whether it is a clang that must be told which sysroot and libstdc++ to use.
  bool needs_host_flags = false;
  Strings compile_flags;
  /// The user's own installation, to which anything else that a build asks of the toolkit is left.
  fs::path root;
  fs::path headers;
  fs::path libraries;
  std::uint64_t newest_gcc = 0;
  /// Libraries that hosts have, but in too old a version for this runtime.
  Strings bundle_host;
  bool is_stand_in = false;
  Strings warnings;
};

/// $CUDA_HOME, $CUDA_PATH, nvcc on PATH or the usual folder, if it is of the variant's version; else
/// conda-forge's.
GpuToolkit find_cuda(const recipe::Variant& variant, const policy::LinuxTag& platform,
                     const Provider& provider);

/// The library that CUDA programs link against in place of the driver. It loads, and fails every call.
fs::path find_driver_stub(const recipe::Variant& variant, const Provider& provider);

/// $ROCM_PATH, `rocm-sdk`, hipcc on PATH or the usual folder, if it compiles for the targets; else the
/// stand-in.
GpuToolkit find_rocm(const recipe::Variant& variant, const Provider& provider);

/// The folder above the `bin` that a program on PATH really lives in; empty if there is none.
std::string installation_of(std::string_view program);

}  // namespace wheelsmith::toolchain
