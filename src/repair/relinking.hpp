#pragma once

#include "repair/closure.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// Plans the edits to names and search paths that make every link hold once the wheel is installed.
void plan_relinking(const RepairContext& context, const Copies& copies, const Closure& closure, Plan& plan);

}  // namespace wheelsmith::repair
