#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "audit/finding.hpp"
#include "audit/size_report.hpp"
#include "audit/wheel_summary.hpp"
#include "compare/source.hpp"

namespace wheelsmith::audit {

struct Input {
  fs::path wheel;
  Options options;
};

/// One way in which a wheel's requirements can be met.
struct Environment {
  /// It completes a finding's message, as in "with the lowest versions that it allows".
  std::string label;
  Paths wheels;
  Strings unresolved;  ///< The reasons why some requirements have no wheel here.
};

struct Request {
  std::vector<Input> inputs;
  Paths with;  ///< The dependencies to resolve libraries and headers against.
  /// If given, it fetches the rest of a wheel's dependencies, and the wheel is judged in each environment.
  std::function<std::vector<Environment>(const Subject& wheel)> resolve;
  compare::Sources baseline;  ///< Earlier wheels, among which is the previous release.
  /// If given, the READMEs' links are requested, each with this time limit.
  std::optional<std::chrono::seconds> online;
  /// Whether the result needs each wheel's own hash, which no check does.
  bool hashes_wheels = true;
  bool measures_savings = false;  ///< Whether to fill in Audited::sizes.
  unsigned jobs = 1;
  Progress* progress = nullptr;
  wheel::KnownMembers* known = nullptr;
};

struct Audited {
  size_t position = 0;  ///< Its position in Result::wheels.
  fs::path path;
  WheelSummary summary;
  SizeReport sizes;
  gpu::Targets promised;
  /// The file names of the other audited wheels that it requires.
  Strings requires_audited;
  /// With a baseline, the file name of the wheel that it was compared with, which is empty if there was none.
  std::optional<std::string> compared_with;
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
  /// Returns one wheel's findings, the worst first and those of one check together.
  std::vector<const Finding*> findings_of(const Audited& wheel) const;
};

/// What is wrong with a wheel is a finding. Throws Error only if a file cannot be opened or an option is
/// wrong.
Result audit(const Request& request, const policy::Policy& policy);

/// Reads a wheel of --with, without hashing the whole file. Throws Error if its archive, name or metadata is
/// unreadable.
wheel::Facts read_reference(const fs::path& wheel, const policy::Policy& policy, unsigned jobs,
                            wheel::KnownMembers* known = nullptr);

}  // namespace wheelsmith::audit
