#pragma once

#include <map>

#include "base/lists.hpp"
#include "gpu/kernel.hpp"
#include "gpu/unpacking.hpp"

namespace wheelsmith::gpu {

/// The kernels of one file. It keeps their figures, and none of their code.
struct KernelIndex {
  struct Instance {
    std::string target;  ///< "sm_90a" or "gfx942:xnack-".
    KernelCode code;
  };

  std::map<std::string, std::vector<Instance>> by_symbol;
  /// Why some of the file's kernels are missing here. No function below throws an Error.
  Strings problems;

  /// Takes a CUDA fat binary, a HIP bundle or a kernel pack.
  void add_container(const ByteSource& container);
  void add_code_object(const Target& target, const std::function<std::string()>& unpack);
};

}  // namespace wheelsmith::gpu
