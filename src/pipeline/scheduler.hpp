#pragma once

#include <functional>
#include <map>

#include "pipeline/task_graph.hpp"

namespace wheelsmith::pipeline {

/// Decides which task starts when, and with how many jobs. It does no work itself, and is not thread-safe.
class Scheduler {
 public:
  enum class State : std::uint8_t {
    Waiting,
    Running,
    Passed,
    Failed,
    Blocked,  ///< A task that it needs did not pass.
    Dropped   ///< Another cell's wheel serves in place of its own.
  };
  struct Start {
    size_t index = 0;
    Task task;
    unsigned jobs = 1;
    std::vector<size_t> earlier;  ///< For a delivery, the tasks about its wheel that have passed.
  };
  struct End {
    bool has_passed = false;
    /// A compile may give this. Only a backend knows whether its wheel serves other Pythons too.
    std::optional<pep::WheelName> wheel;
  };

  Scheduler(std::vector<Task> tasks, unsigned jobs);

  /// Returns nothing if no task can start until a running one ends, or if all is done.
  std::optional<Start> next();
  void finish(size_t index, const End& end);
  bool is_idle() const { return running_.empty(); }

  const std::vector<Task>& tasks() const { return tasks_; }
  State state_of(size_t index) const { return states_[index]; }
  /// Returns the index of the task of that stage that uses the cell's folder, if there is one.
  std::optional<size_t> find(Stage stage, const recipe::Cell& cell) const;

 private:
  bool has_ended(size_t index) const { return states_[index] > State::Running; }
  void block_dependents(size_t index);
  /// Returns 0 if the task has to wait for jobs to come free.
  unsigned jobs_for(const Task& task) const;
  void share(const recipe::Cell& maker, const pep::WheelName& wheel);
  void serve_with_wheel_of(const recipe::Cell& maker, const recipe::Cell& served);

  std::vector<Task> tasks_;
  std::vector<State> states_;
  unsigned jobs_;
  std::map<std::pair<Stage, const recipe::Cell*>, size_t> indices_;
  std::map<size_t, unsigned> running_;  ///< The jobs of each running task.
  /// The file name of each wheel that serves several Pythons, by its maker.
  std::map<const recipe::Cell*, std::string> shared_wheels_;
};

/// Performs the tasks on up to `threads` threads, as the scheduler releases them. After an exception no more
/// are started, and it is thrown once all have ended.
void execute(Scheduler& scheduler, unsigned threads,
             const std::function<Scheduler::End(const Scheduler::Start&)>& perform);

}  // namespace wheelsmith::pipeline
