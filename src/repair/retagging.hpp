#pragma once

#include <map>

#include "repair/context.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// The plan that gives a wheel the new name and pins of `request.retag`, and leaves its binaries alone.
Plan plan_retag(const RepairContext& context);

}  // namespace wheelsmith::repair
