#pragma once

#include "repair/job.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// Gives the plan the platform tags that the repaired wheel has earned.
/// Throws Rejected, naming the files and symbols, if it cannot reach the requested platform.
void plan_tags(const Job& job, Plan& plan);

}  // namespace wheelsmith::repair
