#pragma once

#include "toolchain/folder_contents.hpp"
#include "toolchain/gpu_toolkit.hpp"

namespace wheelsmith::toolchain {

/// What hipcc and ROCm's clang are wrapped with.
struct HipWrapping {
  const GpuToolkit& rocm;
  const Value& settings;  ///< The [rocm] table of toolchains.toml.
  const gpu::Targets& targets;
  const Tool& compiler_cache;
  /// For the shell: those that make host code portable.
  std::string host_flags;
};

/// Replaces, in a toolchain's bin/ and sdk/, each program through which a build system reaches ROCm's
/// compiler or asks which GPUs there are.
void add_hip_wrappers(const HipWrapping& wrapping, FolderContents& contents);

}  // namespace wheelsmith::toolchain
