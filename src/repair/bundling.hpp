#pragma once

#include "repair/closure.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// Gives each library from outside its name and place in the wheel: `plan.bundled`, in step with the closure.
void plan_bundling(const RepairContext& context, const Closure& closure, const HostLibraries& host,
                   Plan& plan);

}  // namespace wheelsmith::repair
