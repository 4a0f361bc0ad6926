#pragma once

#include "pipeline/build.hpp"

// There is one array for each set of resources. The Pythons of a variant do not wait for one another, but
// shards run first. SQUEUE_* and SCANCEL_* variables are ignored, since they could hide the jobs. With
// --clusters, jobs are watched and cancelled on the cluster that accepted them.
namespace wheelsmith::pipeline {

/// Like `build`, but the tasks of each build are one job of a Slurm array, which runs `command` with the ids
/// of its cells. The nodes must see the current folder, the output folder and this program. The cells in
/// `unchanged` are not submitted. After Ctrl-C, the jobs are cancelled.
std::vector<CellResult> build_on_slurm(const Request& request, std::vector<CellResult> unchanged,
                                       const Strings& command, const toolchain::Provisioner& provisioner);

/// For scripts, logs and results, in the output folder.
fs::path slurm_folder(const Request& request);

}  // namespace wheelsmith::pipeline
