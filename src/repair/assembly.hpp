#pragma once

#include "base/progress.hpp"
#include "repair/context.hpp"
#include "repair/plan.hpp"
#include "store/cache.hpp"

namespace wheelsmith::repair {

/// Carries a plan out, into an empty file. Members that do not change are copied still compressed.
void assemble(const RepairContext& context, const Plan& plan, const store::Cache& cache, Progress& progress,
              sys::File& out);

}  // namespace wheelsmith::repair
