#pragma once

#include "policy/policy.hpp"
#include "repair/library_files.hpp"
#include "repair/wheel_writer.hpp"

namespace wheelsmith::repair {

/// Repairs wheels, and reads what they have in common only once. For any number of threads.
class Repairer {
 public:
  /// `companions` are wheels that users will have too, and whose libraries are therefore not bundled.
  Repairer(const policy::Policy& policy, store::Cache cache, Progress& progress,
           std::vector<wheel::Facts> companions = {})
      : policy_(&policy), writer_(std::move(cache), progress, false), companions_(std::move(companions)) {}

  /// Bundles what a wheel needs, and tags it by what it then holds. The input is never changed, and the
  /// output appears only once it has been read back and found whole. Throws Rejected if it cannot be
  /// repaired.
  Result repair(const Request& request);

 private:
  Result repair_wheel(const Request& request);

  const policy::Policy* policy_;
  WheelWriter writer_;
  std::vector<wheel::Facts> companions_;
  LibraryFiles libraries_;
};

}  // namespace wheelsmith::repair
