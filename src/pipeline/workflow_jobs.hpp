#pragma once

#include "pipeline/lockfile.hpp"

// Deals the tasks of a plan out to the jobs of a workflow on GitHub Actions.
namespace wheelsmith::pipeline {

/// GitHub refuses a matrix with more jobs.
constexpr size_t most_jobs_in_a_matrix = 256;

/// The tasks that run on one machine, because they need one another or share compiled objects.
struct JobGroup {
  std::string id;
  std::vector<const recipe::Cell*> cells;
};

/// The cells must outlive the result.
std::vector<JobGroup> job_groups(const std::vector<recipe::Cell>& cells);

/// Returns how many jobs share a compile: what the recipe says, or else an estimate from the sources.
std::int64_t shards_for(const recipe::Cell& cell, SourceCounts sources);

/// Returns the lines for $GITHUB_OUTPUT that give the matrices of the first compiles and of the tests.
/// Throws Error if there are too many jobs.
std::string workflow_matrices(const std::vector<recipe::Cell>& cells, const std::optional<Lock>& lock,
                              const policy::Config& config);

}  // namespace wheelsmith::pipeline
