#include "pipeline/scheduler.hpp"

#include <condition_variable>
#include <mutex>

#include "base/json.hpp"
#include "sys/parallel.hpp"

namespace wheelsmith::pipeline {
namespace {

/// Returns all of a cell's settings but those that cannot change its wheel.
std::string wheel_settings(const recipe::Cell& cell) {
  Value settings = cell.resolved;
  for (const char* table : {"matrix", "vars", "test", "publish", "slurm"}) settings.erase(table);
  return to_json(settings);
}

}  // namespace

Scheduler::Scheduler(std::vector<Task> tasks, unsigned jobs)
    : tasks_(std::move(tasks)), states_(tasks_.size(), State::Waiting), jobs_(jobs) {
  for (size_t i = 0; i < tasks_.size(); ++i) indices_[{tasks_[i].stage, tasks_[i].cell}] = i;
}

std::optional<size_t> Scheduler::find(Stage stage, const recipe::Cell& cell) const {
  const auto found = indices_.find({stage, &cell});
  return found == indices_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Scheduler::Start> Scheduler::next() {
  const auto have_ended = [this](const std::vector<size_t>& edges) {
    return std::ranges::all_of(edges, [this](size_t edge) { return has_ended(edge); });
  };
  bool compiles_must_wait = false;
  for (size_t i = 0; i < tasks_.size() && running_.size() < jobs_; ++i) {
    const Task& task = tasks_[i];
    if (states_[i] != State::Waiting || !have_ended(task.needs) || !have_ended(task.after) ||
        (task.stage == Stage::Compile && compiles_must_wait))
      continue;
    Start start = {.index = i, .task = task, .jobs = jobs_for(task)};
    if (start.jobs == 0) {
      compiles_must_wait = true;
      continue;
    }
    for (size_t other = 0; task.stage == Stage::Deliver && other < tasks_.size(); ++other) {
      if (tasks_[other].maker == task.maker && states_[other] == State::Passed)
        start.earlier.push_back(other);
    }
    states_[i] = State::Running;
    running_[i] = start.jobs;
    return start;
  }
  return std::nullopt;
}

unsigned Scheduler::jobs_for(const Task& task) const {
  if (task.stage != Stage::Compile) return jobs_ / static_cast<unsigned>(running_.size() + 1);
  // A compile keeps its share for hours, so it is not cut for the short tasks that happen to run at its
  // start.
  unsigned rivals = 0;
  unsigned taken = 0;
  for (size_t i = 0; i < tasks_.size(); ++i) {
    if (tasks_[i].stage != Stage::Compile || has_ended(i)) continue;
    if (std::ranges::all_of(tasks_[i].after, [this](size_t edge) { return has_ended(edge); })) ++rivals;
    if (states_[i] == State::Running) taken += running_.at(i);
  }
  const unsigned share = std::max(1U, jobs_ / std::max(1U, rivals));
  return taken + share <= jobs_ ? share : 0;
}

void Scheduler::finish(size_t index, const End& end) {
  running_.erase(index);
  states_[index] = end.has_passed ? State::Passed : State::Failed;
  if (!end.has_passed) {
    block_dependents(index);
  } else if (end.wheel && end.wheel->pythons().size() > 1) {
    share(*tasks_[index].cell, *end.wheel);
    // The new edges may lead to tasks that have failed already.
    for (size_t i = 0; i < tasks_.size(); ++i) {
      if (states_[i] == State::Failed || states_[i] == State::Blocked) block_dependents(i);
    }
  }
}

void Scheduler::block_dependents(size_t index) {
  for (size_t i = 0; i < tasks_.size(); ++i) {
    if (states_[i] != State::Waiting || !contains(tasks_[i].needs, index)) continue;
    states_[i] = State::Blocked;
    block_dependents(i);
  }
}

void Scheduler::share(const recipe::Cell& maker, const pep::WheelName& wheel) {
  const size_t compile = indices_.at({Stage::Compile, &maker});
  const std::optional<size_t> repair = find(Stage::Repair, maker);
  const std::optional<size_t> delivery = find(Stage::Deliver, maker);
  const recipe::Cell* twin = nullptr;
  for (size_t i = 0; i < tasks_.size(); ++i) {
    const recipe::Cell& other = *tasks_[i].cell;
    if (tasks_[i].stage != Stage::Compile || i == compile || other.pinned_variant() != maker.pinned_variant())
      continue;
    // An older Python may yet give the same file name, and its wheel is then the one that is kept.
    if (i < compile && repair) tasks_[*repair].after.push_back(i);
    if (!wheel.serves(other.python)) continue;
    if (delivery) append(tasks_[*delivery].needs, tasks_[indices_.at({Stage::Deliver, &other})].needs);
    if (contains(tasks_[i].after, compile) && wheel_settings(other) == wheel_settings(maker))
      serve_with_wheel_of(maker, other);
    if (shared_wheels_.contains(&other) && shared_wheels_.at(&other) == wheel.file_name()) twin = &other;
  }
  shared_wheels_[&maker] = wheel.file_name();
  if (!twin) return;
  const bool is_older = compile < indices_.at({Stage::Compile, twin});
  serve_with_wheel_of(is_older ? maker : *twin, is_older ? *twin : maker);
}

void Scheduler::serve_with_wheel_of(const recipe::Cell& maker, const recipe::Cell& served) {
  shared_wheels_.erase(&served);
  std::map<size_t, size_t> replacements;
  for (const Stage stage : {Stage::Compile, Stage::Repair, Stage::Audit, Stage::Deliver}) {
    const std::optional<size_t> own = find(stage, served);
    if (!own) continue;
    if (states_[*own] == State::Waiting) states_[*own] = State::Dropped;
    replacements[*own] = indices_.at({stage, &maker});
  }
  for (Task& task : tasks_) {
    if (task.maker == &served) task.maker = &maker;
    for (size_t& need : task.needs) need = replacements.contains(need) ? replacements.at(need) : need;
  }
}

void execute(Scheduler& scheduler, unsigned threads,
             const std::function<Scheduler::End(const Scheduler::Start&)>& perform) {
  std::mutex mutex;
  std::condition_variable has_news;
  bool is_aborted = false;
  sys::parallel_for(std::min<size_t>(threads, scheduler.tasks().size()), threads, [&](size_t /*thread*/) {
    std::unique_lock lock(mutex);
    while (!is_aborted) {
      const std::optional<Scheduler::Start> start = scheduler.next();
      if (!start && scheduler.is_idle()) break;
      if (!start) {
        has_news.wait(lock);
        continue;
      }
      lock.unlock();
      Scheduler::End end;
      std::exception_ptr exception;
      try {
        end = perform(*start);
      } catch (...) {
        exception = std::current_exception();
      }
      lock.lock();
      scheduler.finish(start->index, end);
      is_aborted = is_aborted || exception;
      has_news.notify_all();
      if (exception) std::rethrow_exception(exception);
    }
  });
}

}  // namespace wheelsmith::pipeline
