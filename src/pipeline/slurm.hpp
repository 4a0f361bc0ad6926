#pragma once

#include "pipeline/build.hpp"

namespace wheelsmith::pipeline {

/// Like `build`, but the tasks of each build are one job of a Slurm array, which runs `command` with the ids
/// of its cells. The nodes must see the current folder, the output folder and this program. The cells in
/// `unchanged` are not submitted. After Ctrl-C, the jobs are cancelled.
std::vector<CellResult> build_on_slurm(const Request& request, std::vector<CellResult> unchanged,
                                       const Strings& command, const toolchain::Provisioner& provisioner);

/// For scripts, logs and results, in the output folder.
fs::path slurm_folder(const Request& request);

}  // namespace wheelsmith::pipeline
