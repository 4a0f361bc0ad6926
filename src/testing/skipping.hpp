#pragma once

#include <set>

#include "testing/candidate.hpp"
#include "testing/result.hpp"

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
  bool covers(const recipe::Skip& skip, const std::string& id) const;
  bool reaches_into(const recipe::Skip& skip, const std::string& file) const;

  const Candidate* wheel_;
  /// Ids start inside the suite's folder, but people copy them from runs in the folder above too.
  std::string suite_prefix_;
  std::vector<const recipe::Skip*> active_;
  std::set<const recipe::Skip*> used_;
};

}  // namespace wheelsmith::testing
