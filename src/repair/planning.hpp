#pragma once

#include "repair/job.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// Throws Rejected if the wheel cannot be repaired.
Plan make_plan(const Job& job, LibraryFiles& files);

}  // namespace wheelsmith::repair
