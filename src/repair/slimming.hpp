#pragma once

#include "policy/policy.hpp"
#include "repair/assembly.hpp"

namespace wheelsmith::repair {

/// The plan that leaves a wheel only the device code and data for some GPUs, under a new local version.
/// Throws Rejected if it has no code for one of them.
Plan plan_slim(const wheel::Facts& facts, const gpu::Targets& gpus, const std::string& local_version,
               const policy::Policy& policy);

}  // namespace wheelsmith::repair
