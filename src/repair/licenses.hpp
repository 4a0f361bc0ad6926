#pragma once

#include "repair/context.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// Finds where each bundled library came from, and plans to copy its licence into .dist-info.
void plan_licenses(const RepairContext& context, Plan& plan);

}  // namespace wheelsmith::repair
