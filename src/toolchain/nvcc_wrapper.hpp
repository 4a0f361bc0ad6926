#pragma once

#include "toolchain/folder_contents.hpp"
#include "toolchain/gpu_toolkit.hpp"

namespace wheelsmith::toolchain {

struct NvccWrapping {
  const GpuToolkit& cuda;
  const Value& settings;
  const recipe::Variant& variant;
  const Tool& compiler_cache;
};

/// Adds bin/nvcc, and what build systems look for beside it in the SDK.
void add_nvcc_wrapper(const NvccWrapping& wrapping, FolderContents& contents);

}  // namespace wheelsmith::toolchain
