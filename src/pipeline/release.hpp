#pragma once

#include "audit/audit.hpp"
#include "publish/destination.hpp"

namespace wheelsmith::pipeline {

struct ReleaseRequest {
  struct Wheel {
    audit::Input audit;
    /// The recipe as resolved for it, by -r or from its manifest; may be null.
    Value recipe;
    std::optional<std::string> channel;
  };

  std::vector<Wheel> wheels;
  Paths with;
  /// The matrix that the release must fill, by a recipe's cells or by Pythons alone.
  std::vector<recipe::Cell> cells;
  std::vector<pep::Python> pythons;
  bool allow_partial = false;
  bool allow_stand_in = false;
  bool dry_run = false;
  unsigned jobs = 1;
};

struct ReleaseResult {
  audit::Result audit;
  /// Why the gate is shut, besides the audit's findings.
  Strings refusals;
  Strings notes;
  std::vector<publish::Upload> uploads;  ///< Those that others require come first.
  /// In step with the uploads; after a dry run, what would have become of them. Empty if the gate is shut.
  std::vector<publish::Delivery> deliveries;

  bool ok() const { return audit.ok() && refusals.empty(); }
};

/// Sends all the wheels, or none if any of them fails the gate.
ReleaseResult release(const ReleaseRequest& request, publish::Destination& destination,
                      const policy::Policy& policy, Progress& progress);

}  // namespace wheelsmith::pipeline
