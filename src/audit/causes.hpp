#pragma once

#include "audit/validator.hpp"

namespace wheelsmith::audit {

/// Returns one finding for each cause among a validator's observations of one wheel, the worst first. The
/// caller fills in the wheel, and whether the finding fails.
std::vector<Finding> group_by_cause(const Validator& validator, std::vector<Observation> observations);

}  // namespace wheelsmith::audit
