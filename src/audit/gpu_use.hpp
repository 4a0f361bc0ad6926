#pragma once

#include <set>

#include "audit/subject.hpp"

namespace wheelsmith::audit {

/// A sign that a wheel uses a vendor's GPUs, other than by kernels that are compiled into it.
struct GpuUse {
  std::string path;
  std::string how;  ///< "calls nvrtcCompileProgram"
  /// Otherwise the project's build for the CPU could show the same.
  bool is_certain = false;
  bool compiles_sources = false;  ///< At run time.
};

/// Returns the signs in the project's own files, the certain ones first.
std::vector<GpuUse> gpu_uses_of(const Subject& wheel, gpu::Family family);

/// Returns the names of the wheel's files, without their folders.
std::set<std::string_view> file_names_in(const wheel::Facts& facts);

}  // namespace wheelsmith::audit
