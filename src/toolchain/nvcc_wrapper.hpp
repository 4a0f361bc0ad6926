#pragma once

#include "toolchain/compiler_wrapper.hpp"

namespace wheelsmith::toolchain {

/// Adds bin/nvcc, and what build systems look for beside it in the SDK.
void add_nvcc_wrapper(const GpuWrapping& wrapping, FolderContents& contents);

}  // namespace wheelsmith::toolchain
