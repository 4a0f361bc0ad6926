#pragma once

#include "pipeline/wheel_builder.hpp"

// What a build does to the output folder: it adds wheels, and tells the manifests of earlier ones what has
// failed.
namespace wheelsmith::pipeline {

/// Copies the outputs, which have all passed, to the output folder, each with its manifest. Returns warnings.
Strings deliver(const BuiltWheel& wheel, const std::vector<store::TestRun>& passes, const recipe::Cell& cell,
                const Shared& shared);

/// Keeps a failure for whenever these bytes are delivered, and adds it to the copies that have been.
/// A pass is kept only to clear such a failure.
void record_test_run(const store::TestRun& run, const fs::path& wheel, const recipe::Cell& cell,
                     const Shared& shared);

/// What is known of a build that failed. A field is empty if it did not get that far.
struct FailedBuild {
  const recipe::Cell* cell = nullptr;
  const CellResult* result = nullptr;
  std::string made_by;  ///< The cell whose compile it used.
  store::SourceState sources;
  std::string compile_inputs;
  std::optional<pep::Version> version;
  std::string tested_sha256;
};

/// Marks the cell's earlier wheels of the same version as outdated, unless the build had the same inputs and
/// only failed to get as far. Returns a warning for each wheel of the cell that is still there.
Strings outdate_earlier_wheels(const FailedBuild& failed, const Shared& shared);

}  // namespace wheelsmith::pipeline
