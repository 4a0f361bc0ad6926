#pragma once

#include <string>
#include <vector>

#include "audit/wheel_summary.hpp"
#include "store/identity.hpp"

namespace wheelsmith::audit {

/// The previous release, whose variants the new ones are paired with.
class Baseline {
 public:
  void add(WheelSummary wheel, store::Identity identity) {
    wheels_.emplace_back(std::move(wheel), std::move(identity));
  }
  bool empty() const { return wheels_.empty(); }
  bool has(const std::string& project) const;

  /// Returns the wheels of the variant that this one follows: the same one, or else the one that differs only
  /// in the releases of its toolkit and packages, as +cu126 does from +cu128.
  std::vector<const WheelSummary*> before(const store::Identity& wheel) const;
  /// Returns the variants of the wheels' project that none of them follows, as "+cu126" or a label.
  Strings left_behind(const std::vector<store::Identity>& wheels) const;

 private:
  /// Returns null if it follows none.
  const store::Identity* predecessor_of(const store::Identity& wheel) const;

  std::vector<std::pair<WheelSummary, store::Identity>> wheels_;
};

}  // namespace wheelsmith::audit
