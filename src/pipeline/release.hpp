#pragma once

#include "audit/audit.hpp"
#include "pipeline/gate.hpp"
#include "publish/destination.hpp"

namespace wheelsmith::pipeline {

struct ReleaseRequest {
  struct Wheel {
    audit::Input audit;
    /// From -r. Without them, those of its manifest count.
    std::optional<recipe::TestDemands> demands;
    std::optional<std::string> channel;
  };

  std::vector<Wheel> wheels;
  Paths with;
  GateRules rules;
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
