#pragma once

#include "audit/audit.hpp"
#include "toolchain/python.hpp"

// Fetches a wheel's dependencies through pip, for Request::resolve.
namespace wheelsmith::audit {

/// Returns two environments: the lowest versions that the wheel allows on its oldest Python, and the highest
/// on its newest. Both include the wheel's extras, except those for developers.
std::vector<Environment> lowest_and_highest(const Subject& wheel, const toolchain::Provisioner& provisioner,
                                            unsigned jobs);

}  // namespace wheelsmith::audit
