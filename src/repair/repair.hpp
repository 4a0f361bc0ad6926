#pragma once

#include "base/progress.hpp"
#include "policy/policy.hpp"
#include "repair/request.hpp"
#include "store/cache.hpp"

namespace wheelsmith::repair {

/// Bundles what a wheel needs, and tags it by what it then holds. The input is never changed, and the output
/// appears only once it has been read back and found whole. Throws Rejected if the wheel cannot be repaired.
Result repair(const Request& request, const policy::Policy& policy, const store::Cache& cache,
              Progress& progress);

}  // namespace wheelsmith::repair
