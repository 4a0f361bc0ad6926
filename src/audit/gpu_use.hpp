#pragma once

#include <set>

#include "audit/subject.hpp"

namespace wheelsmith::audit {

/// A sign that a wheel uses a vendor's GPUs, other than by kernels that are compiled into it.
struct GpuUse {
  std::string path;
  std::string how;  ///< "calls nvrtcCompileProgram"
  /// If false, the project's build for the CPU could show the same sign.
  bool is_certain = false;
  bool compiles_sources = false;  ///< Whether it can compile kernel sources at run time.
  bool embeds_sources = false;    ///< Whether the same binary also holds the text of kernels.
};

/// The source of every CUDA or HIP kernel has this word.
constexpr std::string_view kernel_keyword = "__global__";

/// Returns the signs in the project's own files, the certain ones first.
std::vector<GpuUse> gpu_uses_of(const Subject& wheel, gpu::Family family);

/// Returns the CUDA major versions that have a library of that name.
Strings toolkits_with(const Subject& wheel, const std::string& library);
/// Returns the CUDA major versions that some needed library belongs to alone.
std::set<std::string> cuda_majors_linked(const Subject& wheel);

/// Returns the names of the wheel's files, without their folders.
std::set<std::string_view> file_names_in(const wheel::Facts& facts);

}  // namespace wheelsmith::audit
