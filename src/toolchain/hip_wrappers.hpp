#pragma once

#include "toolchain/compiler_wrapper.hpp"

namespace wheelsmith::toolchain {

/// Replaces, in a toolchain's bin/ and sdk/, each program through which a build system reaches ROCm's
/// compiler or asks which GPUs there are. `host_flags` is shell text that makes host code portable.
void add_hip_wrappers(const GpuWrapping& wrapping, const std::string& host_flags, FolderContents& contents);

}  // namespace wheelsmith::toolchain
