#pragma once

#include "repair/job.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// Finds where each bundled library came from, and plans to copy its licence into .dist-info.
void plan_licenses(const Job& job, Plan& plan);

}  // namespace wheelsmith::repair
