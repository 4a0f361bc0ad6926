#pragma once

#include "base/lists.hpp"
#include "gpu/target.hpp"
#include "sys/path.hpp"

namespace wheelsmith::audit {

/// The GPU source files of a project, apart from its tests and examples. Paths are sorted and relative.
struct KernelSources {
  Strings files;
  /// Those that define or launch a kernel and are no program of their own, such as a probe for the GPU.
  Strings with_kernels;

  /// For `family` Cpu, no file is opened and `with_kernels` stays empty.
  static KernelSources under(const fs::path& tree, gpu::Family family);
};

}  // namespace wheelsmith::audit
