#pragma once

#include "repair/context.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// Goes by the written bytes alone, with none of the build machine's libraries in sight. Throws Rejected.
void require_loadable(const wheel::Facts& output, const RepairContext& context, const Plan& plan);

}  // namespace wheelsmith::repair
