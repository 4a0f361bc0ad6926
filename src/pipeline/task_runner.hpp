#pragma once

#include "pipeline/tasks.hpp"

namespace wheelsmith::pipeline {

/// Performs tasks on this machine, and keeps what each gave. A task reads only what those that it needs have
/// left, so any number may run at once.
class TaskRunner {
 public:
  TaskRunner(const std::vector<Task>& tasks, Shared& shared);

  /// Throws only Interrupted. Any other failure is in the task's result.
  Scheduler::End perform(const Scheduler::Start& start);

  /// Returns a cell's row of the report, once all tasks have ended.
  CellResult result_of(const recipe::Cell& cell, const Scheduler& scheduler) const;

 private:
  std::string why_blocked(size_t index, const Scheduler& scheduler) const;
  struct CellWork {
    CellSetup setup;
    BuiltWheel wheel;  ///< Only a maker has one.
  };

  void set_up(const Task& task, TaskResult& result);
  void run_stage(const Scheduler::Start& start, TaskResult& result);
  void deliver_wheel(const Scheduler::Start& start, TaskResult& result);
  void note_failure(const Task& task, const std::runtime_error& error, TaskResult& result) const;

  Shared* shared_;
  std::map<const recipe::Cell*, CellWork> cells_;
  std::vector<TaskResult> results_;
  std::vector<store::TestRuns> passes_;
};

}  // namespace wheelsmith::pipeline
