#pragma once

// What a wheel must pass before a repair, and after it. Each of these throws Rejected.

#include "repair/job.hpp"
#include "repair/plan.hpp"

namespace wheelsmith::repair {

/// A fresh RECORD would vouch for whatever is there, so damage must stop the repair.
void require_intact(const wheel::Facts& facts);
/// Goes by the written bytes alone, with none of the build machine's libraries in sight.
void require_loadable(const wheel::Facts& output, const Job& job, const Plan& plan);

}  // namespace wheelsmith::repair
