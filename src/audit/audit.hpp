#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "audit/finding.hpp"
#include "audit/size_report.hpp"
#include "audit/wheel_summary.hpp"

namespace wheelsmith::audit {

struct Input {
  fs::path wheel;
  Options options;
};

/// One way in which a wheel's requirements can be met.
struct Environment {
  std::string label;  ///< Completes a finding's message: "with the lowest versions that it allows".
  Paths wheels;
  Strings unresolved;  ///< Why each requirement that has no wheel here has none.
};

struct Request {
  std::vector<Input> inputs;
  Paths with;  ///< Dependencies, to resolve libraries and headers against.
  /// If given, it fetches the rest of a wheel's dependencies, and the wheel is judged in each environment.
  std::function<std::vector<Environment>(const Subject& wheel)> resolve;
  Paths baseline;  ///< The previous release.
  /// If given, the READMEs' links are requested, each with this time limit.
  std::optional<std::chrono::seconds> online;
  /// Whether the result needs each wheel's own hash, which no check does.
  bool hashes_wheels = true;
  bool measures_savings = false;  ///< For Audited::sizes.
  unsigned jobs = 1;
  Progress* progress = nullptr;
  wheel::KnownMembers* known = nullptr;
};

struct Audited {
  size_t position = 0;  ///< In Result::wheels.
  fs::path path;
  WheelSummary summary;
  SizeReport sizes;
  gpu::Targets promised;
  /// The file names of the other audited wheels that it requires.
  Strings requires_audited;
  Strings ran;
  Strings blocked;  ///< Checks that could not run, since a part that they need is unreadable.
  bool ok = true;
};

struct Waived {
  Finding finding;
  std::string reason;
};

struct Result {
  std::vector<Audited> wheels;
  std::vector<Finding> findings;
  std::vector<Waived> waived;
  std::vector<recipe::Waiver> unused_waivers;

  bool ok() const { return std::ranges::all_of(wheels, &Audited::ok); }
  size_t count(Severity severity) const;
  /// The worst first, and those of one check together.
  std::vector<const Finding*> findings_of(const Audited& wheel) const;
};

/// What is wrong with a wheel is a finding. Throws Error only if a file cannot be opened or an option is
/// wrong.
Result audit(const Request& request, const policy::Policy& policy);

/// The wheels of --with or --baseline, without their own hashes. Throws Error for one that is not sound
/// enough to go by.
wheel::Facts read_reference(const fs::path& wheel, const policy::Policy& policy, unsigned jobs,
                            wheel::KnownMembers* known = nullptr);

}  // namespace wheelsmith::audit
