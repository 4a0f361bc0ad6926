#pragma once

#include <vector>

#include "toolchain/python.hpp"
#include "toolchain/toolchain.hpp"

// In a cross build, the backend runs under this machine's Python of the same version, which reports the other
// Python's configuration. NVIDIA's wheels for the other machine supply the CUDA libraries.
namespace wheelsmith::toolchain {

/// Everything from outside that one cell is built and tested with.
struct CellTools {
  Toolchain toolchain;
  Interpreter python;
  /// The toolchain's, the Pythons and the native dependencies.
  std::vector<Tool> tools;
  /// The toolchain's variables, the dependencies' and those of a cross build.
  sys::Environment environment;
  Paths library_folders;
  /// The copies of the compiler's OpenMP runtime that came along with dependencies, and must not be bundled.
  Paths stray_libraries;
};

CellTools prepare_cell_tools(const recipe::Cell& cell, Toolchain toolchain, const Provisioner& provisioner);

}  // namespace wheelsmith::toolchain
