#pragma once

// What `build` and `test` share around the test stage.

#include "testing/test.hpp"

namespace wheelsmith::pipeline {

/// Also reads those that are built into the binary. Throws an Error with file and line.
recipe::Skips read_skip_lists(const Paths& files, const store::Cache& cache, const policy::Policy& policy);

/// All that a cell says of its test, but for the wheel and the folders. The provisioner must outlive it.
testing::Request test_request_for(const recipe::Cell& cell, const toolchain::Provisioner& provisioner);
/// Where the cell's suite is in a tree of its sources; empty if it has none.
fs::path suite_in(const fs::path& tree, const recipe::Cell& cell);

/// A manifest's `tests` with this result in it. A wheel that is tested in shards passes once they all have.
Value with_test_result(Value tests, const testing::Result& result);

}  // namespace wheelsmith::pipeline
