#pragma once

#include "base/inputs.hpp"
#include "pipeline/cell_setup.hpp"
#include "pipeline/scheduler.hpp"

namespace wheelsmith::pipeline {

/// What one task did.
struct TaskResult {
  CellResult::Status status = CellResult::Status::Unchanged;
  std::string error;
  Cause cause = Cause::None;
  Paths wheels;  ///< Those that it made, rejected or delivered. The cell's own comes first.
  Strings warnings;
  std::string reason;  ///< Why it ran again; empty the first time.
  double seconds = 0;
  compile::CacheUse cache_use;
  compile::CompileReport compile;
  std::optional<testing::Result> tested;
};

/// What a stage leaves for later runs.
struct StageOutput {
  Value record;
  /// The record holds only while these files keep their contents, and the folder, if any, is there.
  Paths files_read;
  Paths files_made;
  fs::path folder;
  /// It is false if an input changed while the stage ran.
  bool is_repeatable = true;
  Strings warnings;
};

/// The one rule for "unchanged", whatever runs the task. A stage's journal, in its cell's folder, holds the
/// hashes of its inputs and its output. It is saved at once, so a killed run loses only the stage that it was
/// in.
class StageRunner {
 public:
  /// The caller holds the lock of the cell's folder.
  StageRunner(const Scheduler::Start& start, const CellSetup& cell_setup, const Shared& of_the_run,
              TaskResult& task_result);

  /// Returns the record that `perform` gives now, or gave for the same inputs. `wheel` stands for the wheels
  /// that the stage starts from.
  Value run(const std::string& wheel, Inputs inputs, const std::function<StageOutput()>& perform);

  static fs::path journal_of(const Task& task, const Shared& shared);
  static fs::path log_of(const recipe::Cell& cell, const Shared& shared);

  const CellSetup& setup;
  const Shared& shared;
  TaskResult& result;
  const unsigned jobs;
  const fs::path folder;
  sys::File log;
  Strings unknown_inputs;  ///< Those that this machine cannot tell, and that so count as unchanged.
  /// `run` sets it, before it performs the stage, if a file that the last run read has changed since.
  bool has_stale_reads = false;
  std::string objection;  ///< Why the stage must run even if no input has changed.

 private:
  Task task_;
};

/// Returns one hash of them all.
std::string fingerprint_of(const Inputs& inputs);

}  // namespace wheelsmith::pipeline
