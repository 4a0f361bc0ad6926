#pragma once

#include <vector>

#include "store/test_run.hpp"

namespace wheelsmith::store {

/// The test runs that still say something of a wheel. A run leaves only when a later one supersedes it, so no
/// other suite, Python or machine can erase a failure.
class TestHistory {
 public:
  /// From a manifest's `test_runs`, and from those of its `tests` that an older release wrote.
  static TestHistory read(const Value& runs, const Value& summaries);
  Value runs_json() const;
  /// For each hash, the report of a failure that stands, or else of the most thorough pass.
  Value summaries_json() const;

  /// The run comes after all the others, whatever its machine's clock said.
  void add(TestRun run);
  /// Takes in runs that were recorded elsewhere, each at its own time. Repeating this changes nothing.
  void merge(const std::vector<TestRun>& runs);
  /// Sets aside the failures that stand, on that Python or on all if it is empty, and returns them.
  std::vector<TestRun> dismiss(const std::string& sha256, const std::string& python,
                               const std::string& reason);
  /// Forgets the passes of all other bytes. Their failures stay, since a later build may give them again.
  void keep_passes_only_of(const std::string& sha256);
  /// The runs of one wheel as runs of another that was made from it.
  std::vector<TestRun> carried_over(const std::string& from, const std::string& to, bool with_passes) const;

  const std::vector<TestRun>& runs() const { return runs_; }
  /// In these two, the shards of a suite count as one run.
  std::vector<TestRun> failures(const std::string& sha256) const;
  std::vector<TestRun> passes(const std::string& sha256) const;

 private:
  /// A whole run, or all the shards of one, by their places in `runs_`.
  struct Result {
    TestRun run;
    std::vector<size_t> parts;

    bool stands_as_failure() const { return !run.ok() && run.dismissal.empty(); }
  };

  std::vector<Result> results() const;
  void put_last(TestRun run);

  std::vector<TestRun> runs_;  ///< The oldest first.
};

}  // namespace wheelsmith::store
