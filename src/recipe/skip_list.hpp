#pragma once

#include <map>
#include <string>
#include <vector>

#include "policy/gpus.hpp"
#include "recipe/condition.hpp"

namespace wheelsmith::recipe {

/// One entry of a skip list. A condition that is empty always holds.
struct Skip {
  std::string test;
  std::string reason;
  std::string versions;
  Strings archs;
  Value when;  ///< The other conditions, which mean what they do in a recipe's `when`.
  Place place;

  /// Whether it names the test, or the function, class, file or folder that the test is in.
  bool covers(std::string_view id) const;
  /// The keys of the conditions that do not hold.
  Strings unmet(const ConditionContext& here, const policy::Gpus& gpus) const;
  /// The least change that makes it apply here too.
  Skip widened(const ConditionContext& here, const policy::Gpus& gpus) const;
  /// As a [[skip]] table.
  std::string text() const;
};

using Skips = std::vector<Skip>;

/// Throws an Error with file and line.
Skips parse_skip_list(std::string_view text, const std::string& file, const policy::Gpus& gpus);

/// Skips grouped by their conditions, so that a cell costs the number of distinct conditions, not of entries.
class SkipsByCondition {
 public:
  explicit SkipsByCondition(Skips skips);
  /// A warning for each file with entries that applied up to the version before this one, and now lapse.
  const Strings& lapsing(const ConditionContext& here, const policy::Gpus& gpus);

 private:
  Skips skips_;
  Skips conditions_;  ///< One entry for each distinct set of them.
  std::vector<size_t> condition_of_;
  std::map<std::string, Strings> warnings_;
};

}  // namespace wheelsmith::recipe
