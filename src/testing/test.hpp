#pragma once

#include "testing/request.hpp"
#include "testing/result.hpp"

namespace wheelsmith::testing {

/// Installs the wheel into a clean environment, imports it, and runs the smoke checks and the suite.
/// What fails is in the result. Throws Error only if the test cannot be made.
Result test(const Request& request, const toolchain::Provisioner& provisioner, sys::File& log);

}  // namespace wheelsmith::testing
