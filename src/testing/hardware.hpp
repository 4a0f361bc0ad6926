#pragma once

#include <string>
#include <vector>

#include "base/value.hpp"
#include "gpu/target.hpp"

namespace wheelsmith::testing {

struct Gpu {
  std::string name;
  gpu::Target target;
  std::string driver;
};

/// Those that the drivers report and the environment does not hide.
std::vector<Gpu> find_gpus();
/// The OS, kernel, CPU, memory, GPUs and drivers, for a report.
Value describe_machine(const std::vector<Gpu>& gpus);

}  // namespace wheelsmith::testing
