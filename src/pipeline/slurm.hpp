#pragma once

#include "pipeline/build.hpp"

namespace wheelsmith::pipeline {

/// Like `build`, but each cell is a task of a Slurm job array, which runs `command` with the cell's id. The
/// nodes must see the current folder, the output folder and this program. A cell whose wheel is there from an
/// earlier run with the same inputs is not submitted. After Ctrl-C, the jobs are cancelled.
std::vector<CellResult> build_on_slurm(const Request& request, const Strings& command,
                                       const toolchain::Provisioner& provisioner);

/// For scripts, logs and results, in the output folder.
fs::path slurm_folder(const Request& request);

}  // namespace wheelsmith::pipeline
