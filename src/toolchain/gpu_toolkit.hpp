#pragma once

#include <string>
#include <vector>

#include "recipe/cell.hpp"
#include "toolchain/compiler.hpp"

namespace wheelsmith::toolchain {

/// CUDA or ROCm, wherever its parts came from. Empty for a CPU variant.
struct GpuToolkit {
  std::vector<Tool> tools;
  std::string version;        ///< CUDA's or ROCm's own.
  std::string compiler_name;  ///< "nvcc" or "hipcc".
  Strings compiler;           ///< The command.
  /// The installation, to which anything else that a build asks of the toolkit is left.
  fs::path root;
  fs::path headers;
  fs::path libraries;
  /// In a cross build, the folders of CUDA's other libraries, and the driver's stub if it is asked for.
  Paths cross_libraries;
  fs::path cross_driver_stub;
  NewestCompilers newest_compilers;
  Strings warnings;

  // The rest is ROCm's alone.
  fs::path clang_folder;
  fs::path device_libraries;
  /// More folders of the runtime, and those of clang's own libraries.
  Paths more_libraries;
  Paths clang_libraries;
  /// Libraries that hosts have, and that the user's settings say to bundle all the same.
  Strings bundle_host;
  bool is_stand_in = false;
  /// False if the runtime is too old for one of the variant's targets.
  bool knows_the_targets = true;
};

/// The machine's own CUDA, if it is of the variant's version; else conda-forge's.
GpuToolkit find_cuda(const recipe::Variant& variant, const policy::LinuxTag& platform,
                     const Provisioner& provisioner);

/// The library that CUDA programs link against in place of the driver. It loads, and fails every call.
fs::path find_driver_stub(const recipe::Variant& variant, const Provisioner& provisioner);

/// The machine's own ROCm, AMD's SDK or the stand-in, as the variant's settings choose.
GpuToolkit find_rocm(const recipe::Variant& variant, const Provisioner& provisioner);

/// What the ROCm in a folder has. `settings` is the [rocm] table of toolchains.toml. It has no tools yet, and
/// an empty version if the folder holds no ROCm.
GpuToolkit describe_rocm(const fs::path& root, const Value& settings);

/// Makes the settings choose the ROCm that a lock's tools, by name and version, came from.
void choose_locked_rocm(const std::map<std::string, std::string>& tools, recipe::RocmSettings& settings);

/// The folders that a toolkit's `look_in` leads to, in that order. `series` may be empty.
Paths installations(const Value& settings, const std::string& series);

}  // namespace wheelsmith::toolchain
