#pragma once

// What `build` and `test` share around the test stage.

#include "store/manifest.hpp"
#include "testing/test.hpp"

namespace wheelsmith::pipeline {

/// Also reads those that are built into the binary. Throws an Error with file and line.
recipe::Skips read_skip_lists(const Paths& files, const store::Cache& cache, const policy::Policy& policy);

/// Returns all that a cell says of the test of one of its outputs, whose variant is given, but for the wheel
/// and the folders. The provisioner must outlive it.
testing::Request test_request_for(const recipe::Cell& cell, const recipe::Variant& variant,
                                  const toolchain::Provisioner& provisioner);
/// Where the cell's suite is in a tree of its sources; empty if it has none.
fs::path suite_in(const fs::path& tree, const recipe::Cell& cell);

/// Returns the environments in which the recipe wants a wheel of the cell to pass: one for each of the
/// variant's cells that the wheel serves, whichever are selected.
std::vector<store::TestEnvironment> environments_for(const pep::WheelName& wheel, const recipe::Cell& cell,
                                                     const store::Cache& cache);

/// Returns those of the user's variables that `test.env` names.
sys::Environment variables_from_the_shell(const recipe::TestSettings& settings);

using ManifestEdit = std::function<void(store::Manifest&)>;

/// What a run is of, beyond its request.
struct TestOccasion {
  const recipe::Cell* cell = nullptr;  ///< Null without a recipe.
  std::string recipe_id;
  std::string sha256;
  /// The wheel with these bytes whose manifest gets the run. If it is empty, the run is only returned.
  fs::path recorded_beside;
  /// These are as in store::TestEnvironment.
  Strings changes;
  Strings leniencies;
  /// These two are set for a wheel that came from an index.
  std::function<void(const ManifestEdit&)> record_in_index;
  std::function<void(testing::Result&)> add_checks;
};

struct Tested {
  testing::Result result;
  store::TestRun run;
};

/// Records the run as unfinished, tests the wheel, and records the result. Throws Error before it starts if
/// the manifest cannot be written.
Tested test_on_record(const testing::Request& request, const TestOccasion& occasion,
                      const toolchain::Provisioner& provisioner, sys::File& log);

}  // namespace wheelsmith::pipeline
