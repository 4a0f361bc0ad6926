#pragma once

#include "pipeline/gate.hpp"
#include "pipeline/planner.hpp"
#include "publish/destination.hpp"

namespace wheelsmith::pipeline {

struct ReleaseRequest {
  struct File {
    fs::path path;
    std::optional<std::string> channel;  ///< In place of its own.
  };

  std::vector<File> files;
  Planner* planner = nullptr;  ///< Null without a recipe.
  /// Lays the command's options over those of the recipe or the manifest.
  std::function<void(audit::Options&)> adjust_audit;
  Paths with;
  /// These two are as in GateFacts.
  std::vector<pep::Python> pythons;
  Strings allowed;
  bool dry_run = false;
  unsigned jobs = 1;
};

struct ReleaseResult {
  audit::Result audit;
  Verdict verdict;
  Strings compared_with;  ///< The previous releases, each as "frame 2.0+cu130 in cu130".
  /// Those that others require come first. These three are in step, and empty if the gate is shut.
  std::vector<publish::Upload> uploads;
  std::vector<publish::Delivery> deliveries;  ///< After a dry run, what would have become of them.
  Strings what_has_run;                       ///< Empty for a file that is not tested by itself.

  bool ok() const { return verdict.refusals.empty(); }
};

/// Returns what a recipe expects of one of its outputs, the version included.
audit::Options audit_options_for(const pep::WheelName& name, const recipe::Output& output,
                                 const policy::Policy& policy);

/// Sends all the files, or none if any of them fails the gate.
ReleaseResult release(const ReleaseRequest& request, publish::Destination& destination,
                      const store::Cache& cache, const policy::Policy& policy, Progress& progress);

}  // namespace wheelsmith::pipeline
