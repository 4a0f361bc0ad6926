#pragma once

#include <map>
#include <string>
#include <vector>

#include "audit/wheel_summary.hpp"

namespace wheelsmith::audit {

/// The previous release, whose variants the new ones are paired with.
class Baseline {
 public:
  explicit Baseline(std::vector<WheelSummary> wheels = {}) : wheels_(std::move(wheels)) {}
  bool empty() const { return wheels_.empty(); }

  /// Those of the same project with the most similar local version, since toolkits move on: +cu126 for
  /// +cu128.
  std::vector<const WheelSummary*> before(const pep::WheelName& wheel) const;
  /// The local versions of the wheels' project that none of them is paired with.
  Strings left_behind(const std::vector<pep::WheelName>& wheels) const;

 private:
  Strings variants_of(const std::string& project) const;
  std::vector<WheelSummary> wheels_;
};

}  // namespace wheelsmith::audit
