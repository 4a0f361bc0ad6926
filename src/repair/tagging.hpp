#pragma once

#include "repair/context.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// Gives the plan the platform tags that the repaired wheel has earned.
/// Throws Rejected, naming the files and symbols, if it cannot reach the requested platform.
void plan_tags(const RepairContext& context, Plan& plan);

}  // namespace wheelsmith::repair
