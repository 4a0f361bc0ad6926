#pragma once

// The ways to get a ROCm. Each gives a folder that is laid out like /opt/rocm.

#include "toolchain/gpu_toolkit.hpp"

// The stand-in takes the first Debian suite, from stable to experimental, that has a suitable HIP, and
// prefers one of the variant's series. It has no rocWMMA, because Debian's package lacks the internal/
// headers. With both a tarball and an index, the build uses the tarball and the tests use the index.
namespace wheelsmith::toolchain {

// Locks know a source by the names of its tools.
constexpr std::string_view sdk_tool = "ROCm SDK";
constexpr std::string_view stand_in_runtime_tool = "stand-in ROCm: HIP runtime";
constexpr std::string_view fallback_headers_tool = "stand-in ROCm: HIP headers";

/// AMD's own, from its tarball or through pip.
GpuToolkit get_rocm_sdk(const recipe::Variant& variant, const Provisioner& provisioner);

/// Debian's runtime and libraries with conda-forge's clang. Throws Error if no suite has a fitting HIP.
GpuToolkit get_stand_in_rocm(const recipe::Variant& variant, const Provisioner& provisioner);

/// conda-forge's older runtime with Debian's headers. It has no CMake packages and no libraries.
GpuToolkit get_fallback_rocm(const Provisioner& provisioner);

/// "7.2", from a folder of headers; empty if HIP's are not there.
std::string hip_version(const fs::path& headers);

}  // namespace wheelsmith::toolchain
