#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/finding.hpp"
#include "audit/options.hpp"
#include "policy/policy.hpp"

namespace wheelsmith::audit {

struct Input {
  fs::path wheel;
  Options options;
};

struct WheelSummary {
  std::string file;
  std::string sha256;
  std::optional<std::string> platform;  ///< The most portable tag that its contents allow.
  Strings gpu_targets;
  Strings blocked;  ///< Checks that could not run, since a part that they need is unreadable.
  bool ok = true;
};

struct Waived {
  Finding finding;
  std::string reason;
};

struct Result {
  std::vector<WheelSummary> wheels;
  std::vector<Finding> findings;
  std::vector<Waived> waived;
  bool ok = true;

  size_t count(Severity severity) const;
};

/// What is wrong with a wheel is a finding. Throws Error only if a file cannot be opened or an option is
/// wrong.
Result audit(const std::vector<Input>& inputs, const policy::Policy& policy, unsigned jobs);

}  // namespace wheelsmith::audit
