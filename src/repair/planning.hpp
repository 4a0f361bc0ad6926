#pragma once

#include "repair/job.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// Throws Rejected if the wheel cannot be repaired. It notes in the job what it bundles in place of the
/// host's.
Plan make_plan(Job& job, LibraryFiles& files);

}  // namespace wheelsmith::repair
