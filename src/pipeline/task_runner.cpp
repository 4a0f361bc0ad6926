#include "pipeline/task_runner.hpp"

#include <chrono>

#include "pipeline/delivery.hpp"
#include "pipeline/summary.hpp"
#include "sys/deadline.hpp"
#include "sys/folder.hpp"
#include "sys/interrupt.hpp"

namespace wheelsmith::pipeline {
namespace {

using Status = CellResult::Status;
using TaskState = Scheduler::State;

std::string tests_column(const testing::Result& tested) {
  const bool passed_on_mock = std::ranges::any_of(tested.checks, [](const testing::Case& check) {
    return check.is_on_mock_gpu() && check.outcome == testing::Outcome::Passed;
  });
  if (tested.suite_not_run) return "imports; suite not run";
  return (tested.has_suite ? tested.tally() : "imports") + (passed_on_mock ? "; mock GPU" : "");
}

const recipe::Cell& maker_of(const recipe::Cell& cell, const Scheduler& scheduler) {
  return *scheduler.tasks()[scheduler.find(Stage::Setup, cell).value_or(0)].maker;
}

/// Returns the tasks on which a cell's result depends, in their order.
std::vector<size_t> tasks_that_serve(const recipe::Cell& cell, const Scheduler& scheduler) {
  const recipe::Cell& maker = maker_of(cell, scheduler);
  std::vector<size_t> tasks;
  for (const auto& [stage, owner] : {std::pair(Stage::Setup, &cell),
                                     {Stage::Setup, &maker},
                                     {Stage::Compile, &maker},
                                     {Stage::Repair, &maker},
                                     {Stage::Audit, &maker},
                                     {Stage::Test, &cell},
                                     {Stage::Deliver, &maker}}) {
    if (const std::optional<size_t> task = scheduler.find(stage, *owner)) add_unique(tasks, *task);
  }
  return tasks;
}

/// Returns the task whose failure blocked this one.
const Task& cause_of_block(size_t index, const Scheduler& scheduler) {
  for (const size_t need : scheduler.tasks()[index].needs) {
    if (scheduler.state_of(need) == TaskState::Failed || scheduler.state_of(need) == TaskState::Blocked)
      return cause_of_block(need, scheduler);
  }
  return scheduler.tasks()[index];
}

/// Counts what a task in the cell's own folder cost.
void add_costs(CellResult& result, Stage stage, const TaskResult& done) {
  result.seconds += done.seconds;
  if (stage == Stage::Setup || done.status != Status::Unchanged)
    result.stage_seconds[std::string(name_of(stage))] = done.seconds;
  if (!done.reason.empty()) result.ran_again[std::string(name_of(stage))] = done.reason;
  if (stage != Stage::Compile) return;
  result.compile_cache = done.cache_use;
  result.compile = done.compile;
  append(result.warnings, compile_warnings(done.compile));
}

}  // namespace

TaskRunner::TaskRunner(const std::vector<Task>& tasks, Shared& shared)
    : shared_(&shared), results_(tasks.size()), passes_(tasks.size()) {
  for (const Task& task : tasks) cells_.try_emplace(task.cell);
}

Scheduler::End TaskRunner::perform(const Scheduler::Start& start) {
  const Task& task = start.task;
  TaskResult& result = results_[start.index];
  const auto begun = std::chrono::steady_clock::now();
  Scheduler::End end;
  try {
    sys::throw_if_interrupted();
    if (task.stage == Stage::Setup) {
      set_up(task, result);
    } else if (task.stage == Stage::Deliver) {
      deliver_wheel(start, result);
    } else if (shared_->request.shard) {
      StageRunner stage(start, cells_.at(task.cell).setup, *shared_, result);
      if (const std::string wheel = shard_task(stage); !wheel.empty())
        end.wheel = pep::WheelName::parse(wheel);
    } else {
      run_stage(start, result);
    }
    // A job has only its own build's cells, so a check for it must not count on another build's wheel.
    if (task.stage == Stage::Compile && !shared_->request.only_checks && !shared_->request.shard)
      end.wheel = pep::WheelName::parse(result.wheels.front().filename().native());
    end.has_passed = true;
  } catch (const std::runtime_error& error) {
    note_failure(task, error, result);
  } catch (const Interrupted&) {
    if (!sys::has_deadline_come()) throw;
    result.status = Status::Stopped;
    result.cause = Cause::Timeout;
    result.wheels.clear();
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - begun).count();
  return end;
}

void TaskRunner::set_up(const Task& task, TaskResult& result) {
  const recipe::Cell& cell = *task.cell;
  if (!shared_->request.shard) outdate_other_states(cell, sources_for(cell, *shared_), *shared_);
  // This spares a machine that only submits jobs the download of their toolchains.
  if (shared_->request.only_checks &&
      !sys::is_file(StageRunner::journal_of({.stage = Stage::Compile, .cell = task.maker}, *shared_)))
    fail("{} has never been compiled", cell.id);
  cells_.at(&cell).setup = CellSetup::of(cell, *shared_);
  result.warnings = cells_.at(&cell).setup.warnings;
}

void TaskRunner::run_stage(const Scheduler::Start& start, TaskResult& result) {
  StageRunner stage(start, cells_.at(start.task.cell).setup, *shared_, result);
  BuiltWheel& wheel = cells_.at(start.task.maker).wheel;
  switch (start.task.stage) {
    case Stage::Compile: wheel = compile_task(stage); break;
    case Stage::Repair: wheel = repair_task(stage, wheel); break;
    case Stage::Audit: wheel = audit_task(stage, wheel); break;
    default: passes_[start.index] = test_task(stage, wheel);
  }
}

void TaskRunner::deliver_wheel(const Scheduler::Start& start, TaskResult& result) {
  const CellWork& work = cells_.at(start.task.maker);
  BuiltWheel wheel = work.wheel;
  for (const size_t earlier : start.earlier) {
    for (const std::string& warning : results_[earlier].warnings) add_unique(wheel.record.warnings, warning);
    append(wheel.record.test_runs, passes_[earlier]);
  }
  result.warnings = deliver(wheel, work.setup.cell, *shared_);
  for (const OutputFile& output : wheel.outputs)
    result.wheels.push_back(shared_->request.output_folder / output.file.filename());
}

void TaskRunner::note_failure(const Task& task, const std::runtime_error& error, TaskResult& result) const {
  result.status = dynamic_cast<const Rejected*>(&error) ? Status::Failed : Status::Error;
  result.error = error.what();
  result.cause = cause_of(error);
  if (shared_->request.only_checks) return;
  shared_->provisioner.fetcher().progress->say(fmt("{}: {} failed", task.cell->id, name_of(task.stage)));
  try {
    sys::File::open_to_append(StageRunner::log_of(*task.cell, *shared_))
        .append(fmt("\n{} failed: {}\n", name_of(task.stage), error.what()));
  } catch (const Error& unwritten) {
    result.warnings.emplace_back(unwritten.what());
  }
}

std::string TaskRunner::why_blocked(size_t index, const Scheduler& scheduler) const {
  const Task& cause = cause_of_block(index, scheduler);
  const Status status = results_[static_cast<size_t>(&cause - scheduler.tasks().data())].status;
  return fmt("{} {}", cause.cell->id, status == Status::Stopped ? "was stopped" : "failed");
}

CellResult TaskRunner::result_of(const recipe::Cell& cell, const Scheduler& scheduler) const {
  const recipe::Cell& maker = maker_of(cell, scheduler);
  CellResult result = {.id = cell.id, .log = StageRunner::log_of(cell, *shared_)};
  result.tools = cells_.at(&cell).setup.tools.tools;
  for (const Stage stage : {Stage::Setup, Stage::Compile, Stage::Repair, Stage::Audit, Stage::Test}) {
    const std::optional<size_t> own = scheduler.find(stage, cell);
    if (!own) continue;
    add_costs(result, stage, results_[*own]);
    if (stage == Stage::Compile && &maker != &cell && scheduler.state_of(*own) == TaskState::Passed)
      result.warnings.push_back(
          fmt("one file name serves several Pythons, so the wheel of {} is the one that is tested and kept",
              maker.id));
  }

  for (const size_t index : tasks_that_serve(cell, scheduler)) {
    const Task& task = scheduler.tasks()[index];
    const TaskResult& done = results_[index];
    if (scheduler.state_of(index) == TaskState::Blocked) {
      result.warnings.push_back(
          fmt("{} is not delivered, because {}", result.wheel.filename(), why_blocked(index, scheduler)));
      break;
    }
    append(result.warnings, done.warnings);
    if (done.tested) result.tested = done.tested;
    if (!done.wheels.empty()) {
      result.wheel = done.wheels.front();
      result.further_wheels = {done.wheels.begin() + 1, done.wheels.end()};
    }
    result.status = done.status == Status::Unchanged ? result.status : done.status;
    if (task.stage != Stage::Deliver || !result.ok()) result.stage = task.stage;
    if (result.ok()) continue;

    result.error = done.error;
    result.cause = done.cause;
    result.log = StageRunner::log_of(*task.cell, *shared_);
    const fs::path tree = work_folder(maker, *shared_) / "source";
    if (task.stage != Stage::Setup && sys::is_folder(tree)) result.tree = tree;
    append(result.warnings, earlier_files_of(cell, *shared_));
    return result;
  }
  if (result.tested) result.tests = tests_column(*result.tested);
  return result;
}

}  // namespace wheelsmith::pipeline
