#pragma once

#include "repair/closure.hpp"
#include "repair/plan.hpp"

// MIOpen and RCCL look for data in ../share, so with either of them the libraries go into NAME.libs/lib. The
// same folder is used with kernel packs.
namespace wheelsmith::repair {

/// Plans to copy what bundled runtimes read from disk, and the user's own data, for the wanted GPUs.
/// Throws Rejected if a runtime has no data for one of them.
void plan_data_files(const RepairContext& context, const Closure& closure, Plan& plan);

}  // namespace wheelsmith::repair
