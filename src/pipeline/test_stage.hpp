#pragma once

// What `build` and `test` share around the test stage.

#include "store/test_run.hpp"
#include "testing/test.hpp"

namespace wheelsmith::pipeline {

/// Also reads those that are built into the binary. Throws an Error with file and line.
recipe::Skips read_skip_lists(const Paths& files, const store::Cache& cache, const policy::Policy& policy);

/// All that a cell says of its test, but for the wheel and the folders. The provisioner must outlive it.
testing::Request test_request_for(const recipe::Cell& cell, const toolchain::Provisioner& provisioner);
/// Where the cell's suite is in a tree of its sources; empty if it has none.
fs::path suite_in(const fs::path& tree, const recipe::Cell& cell);

/// The result as a manifest records it.
store::TestRun test_run_of(const testing::Request& request, const testing::Result& result);
/// "test_a.py::test_kernel (the suite gpu, on Python 3.12 without a GPU)"
std::string failure_text(const store::TestRun& run);

/// Of the libraries that a wheel does not bundle, those that a test may take from this machine. What a
/// dependency has to bring must not be found here instead.
Strings libraries_of_the_host(Strings external, const Strings& from_dependencies);

}  // namespace wheelsmith::pipeline
