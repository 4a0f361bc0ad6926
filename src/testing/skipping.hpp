#pragma once

#include <set>

#include "testing/candidate.hpp"
#include "testing/result.hpp"
#include "testing/test_patterns.hpp"

namespace wheelsmith::testing {

/// The skip lists, as they bear on one wheel and suite.
class Skipping {
 public:
  explicit Skipping(const Candidate& wheel);

  /// The entry that applies here and covers a test or a file; or null. Entries that cover one count as used.
  const recipe::Skip* entry_for(const std::string& id);
  bool may_cover_tests_in(const std::string& file) const;
  /// The entries that may cover a test in this file count as used.
  void excuse_entries_in(const std::string& file);
  /// The `test` of each entry that applies here.
  Strings patterns() const;
  bool needs_gpu(const std::string& id) const;

  /// See Case::hint.
  std::string hint_for(const std::string& id) const;
  /// The entries that apply here and have covered nothing, each with its file and line.
  Strings unused() const;

 private:
  const Candidate* wheel_;
  TestPatterns tests_;
  TestPatterns files_;  ///< The same entries, up to their first "::".
  TestPatterns gpu_tests_;
  std::set<size_t> active_;  ///< Positions among the entries, as in the next.
  std::set<size_t> used_;
};

}  // namespace wheelsmith::testing
