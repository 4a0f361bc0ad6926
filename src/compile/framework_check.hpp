#pragma once

#include "recipe/cell.hpp"
#include "toolchain/cell_tools.hpp"

namespace wheelsmith::compile {

/// Returns why only a machine of the cell's own kind can build it, or nothing.
std::string obstacle_to_cross_build(const recipe::Cell& cell, const policy::Config& config);
/// Throws Error if the cell is for another machine, and has such an obstacle.
void refuse_impossible_cross_build(const recipe::Cell& cell, const policy::Config& config);

/// Throws Rejected unless each package that the cell is built against was itself built for the cell's GPU
/// toolkit. `python` starts the build's Python, as the build would.
void require_matching_toolkit(const recipe::Cell& cell, const toolchain::GpuToolkit& toolkit,
                              const sys::Command& python, const policy::Config& config);

}  // namespace wheelsmith::compile
