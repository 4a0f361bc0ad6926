#pragma once

#include <vector>

#include "store/test_run.hpp"

// The test runs of a manifest. A run leaves only when a later one supersedes it, so no other suite, Python or
// machine can erase a failure.
namespace wheelsmith::store {

using TestRuns = std::vector<TestRun>;

/// Adds a run that is about to start, after all the others, whatever its machine's clock says.
void record_start(TestRuns& runs, TestRun run);
/// Puts a finished run in the place of its start. A run whose start is not there counts as the latest.
void record_result(TestRuns& runs, TestRun run);
/// Takes in runs that were recorded elsewhere, each at its own time. Repeating this changes nothing.
void merge(TestRuns& runs, const TestRuns& more);

/// Returns the runs of these bytes, oldest first. The shards of a suite that found no fault appear as one
/// run, once they are complete or together exceed the budget.
TestRuns results_for(const TestRuns& runs, const std::string& sha256);
/// Returns those of the results that are no pass, and that nobody has dismissed.
TestRuns unresolved(const TestRuns& runs, const std::string& sha256);
/// Sets aside the unresolved runs on that Python, or on all if it is empty, and returns them.
TestRuns dismiss(TestRuns& runs, const std::string& sha256, const std::string& python,
                 const std::string& reason);

/// Forgets the passes of all other bytes. Their failures stay, since a later build may give them again.
void keep_passes_only_of(TestRuns& runs, const std::string& sha256);
/// Returns the runs of one wheel as runs of another that was made from it.
TestRuns carried_over(const TestRuns& runs, const std::string& from, const std::string& to, bool with_passes);

/// Says in a sentence or two what has passed for these bytes, and whether any kernel has run.
std::string what_has_run(const TestRuns& runs, const std::string& sha256, bool has_gpu_code);

}  // namespace wheelsmith::store
