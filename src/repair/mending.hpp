#pragma once

#include "repair/job.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// Plans the changes to binaries that are made only on request: stripping, and mending the linker's slips.
void plan_mending(const Job& job, Plan& plan);

}  // namespace wheelsmith::repair
