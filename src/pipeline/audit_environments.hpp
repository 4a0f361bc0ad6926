#pragma once

#include "audit/audit.hpp"
#include "pipeline/cell_setup.hpp"

namespace wheelsmith::pipeline {

/// The dependencies that a cell's tests will install, and those that it was built with where they differ.
/// None is fetched for a wheel whose binaries link to no other wheel. If they cannot be fetched, the log says
/// why and the audit goes without them.
std::vector<audit::Environment> built_and_tested_with(const audit::Subject& wheel, const CellSetup& setup,
                                                      const Strings& build_packages,
                                                      const toolchain::Provisioner& provisioner,
                                                      sys::File& log);

}  // namespace wheelsmith::pipeline
