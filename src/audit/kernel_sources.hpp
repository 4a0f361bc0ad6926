#pragma once

#include "base/lists.hpp"
#include "gpu/target.hpp"
#include "sys/path.hpp"

namespace wheelsmith::audit {

/// The GPU source files of a project, apart from its tests and examples. Paths are sorted and relative.
struct KernelSources {
  Strings files;
  /// The files that define or launch a kernel. Programs, such as a probe for the GPU, are left out.
  Strings with_kernels;

  /// For `family` Cpu, no file is opened and `with_kernels` stays empty.
  static KernelSources under(const fs::path& tree, gpu::Family family);
};

}  // namespace wheelsmith::audit
