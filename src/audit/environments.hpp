#pragma once

#include "audit/audit.hpp"
#include "toolchain/python.hpp"

// Fetches a wheel's dependencies through pip, for Request::resolve.
namespace wheelsmith::audit {

/// One environment with the lowest versions that the wheel allows, on its oldest Python, and one with the
/// highest, on its newest. Each has what the wheel's extras bring too, but for those meant for developers.
std::vector<Environment> lowest_and_highest(const Subject& wheel, const toolchain::Provisioner& provisioner,
                                            unsigned jobs);

}  // namespace wheelsmith::audit
