#pragma once

#include <string>
#include <vector>

#include "base/value.hpp"
#include "gpu/target.hpp"
#include "policy/wheel_variants.hpp"
#include "sys/process.hpp"

namespace wheelsmith::testing {

struct Gpu {
  std::string name;
  gpu::Target target;
  std::string driver;
  policy::DriverVersion cuda;  ///< The newest CUDA that its driver runs, if that was asked.
};

/// Those that this machine lists and its environment does not hide. The tests may be unable to use them.
std::vector<Gpu> find_gpus();
/// Those that NVIDIA's driver offers to `python`, a command that lacks only its arguments. It may write into
/// its folder. If the driver is there and refuses, a note says why.
std::vector<Gpu> usable_nvidia_gpus(sys::Command python, Strings& notes);
/// Those that AMD's runtime would offer to a process with these variables. `root` holds dev and sys.
std::vector<Gpu> usable_amd_gpus(const sys::Environment& environment, const fs::path& root = "/");
/// The OS, kernel, CPU, memory, GPUs and drivers, for a report.
Value describe_machine(const std::vector<Gpu>& gpus);

}  // namespace wheelsmith::testing
