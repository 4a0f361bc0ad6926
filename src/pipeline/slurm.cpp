#include "pipeline/slurm.hpp"

#include <thread>

#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "pipeline/cell_setup.hpp"
#include "pipeline/summary.hpp"
#include "store/manifest.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/interrupt.hpp"
#include "toolchain/pip_settings.hpp"

namespace wheelsmith::pipeline {
namespace {

using namespace std::chrono_literals;

bool has_ended(const std::string& state) {
  return contains(Strings{"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL",
                          "BOOT_FAIL", "DEADLINE", "PREEMPTED", "GONE"},
                  state);
}

Cause cause_for(const std::string& state) {
  if (state == "TIMEOUT" || state == "DEADLINE") return Cause::Timeout;
  if (state == "OUT_OF_MEMORY") return Cause::OutOfMemory;
  if (state == "CANCELLED") return Cause::Cancelled;
  return state == "NODE_FAIL" || state == "BOOT_FAIL" || state == "PREEMPTED" ? Cause::NodeFailure
                                                                              : Cause::None;
}

struct Task {
  recipe::Build build;
  std::string inputs;
  std::string job;      ///< "17_3"; empty if it was not submitted.
  std::string cluster;  ///< Empty for the local one.
  std::string state;
};

/// A command of Slurm's for the jobs of one cluster. Filters in the user's environment could hide those jobs.
sys::Command command_on(const std::string& cluster, Strings argv) {
  if (!cluster.empty()) argv.push_back("--clusters=" + cluster);
  sys::Command command = {.argv = std::move(argv)};
  std::erase_if(command.environment, [](const auto& variable) {
    return matches_any({"SQUEUE_*", "SCANCEL_*", "SLURM_CLUSTERS"}, variable.first);
  });
  return command;
}

class Cluster {
 public:
  Cluster(const Request& request, const Strings& command, const toolchain::Provisioner& provisioner)
      : request_(&request),
        command_(&command),
        provisioner_(&provisioner),
        folder_(slurm_folder(request)),
        lock_(folder_ / "lock") {}

  std::vector<CellResult> build() {
    // Cells that need other resources cannot share an array.
    std::map<Strings, std::vector<Task*>> arrays;
    tasks_ = mapped(recipe::builds_of(request_->cells), [&](const recipe::Build& build) {
      return Task{.build = build,
                  .inputs = sys::fingerprint(
                      mapped(build.cells, [&](const recipe::Cell* cell) { return inputs_of(*cell); }))};
    });
    for (Task& task : tasks_) {
      if (!is_done(task)) arrays[task.build.cells.front()->sbatch_options].push_back(&task);
    }
    try {
      for (const auto& [options, tasks] : arrays) submit(options, tasks);
      follow();
    } catch (...) {
      cancel();
      throw;
    }
    std::vector<CellResult> results;
    for (const Task& task : tasks_) append(results, results_of(task));
    return results;
  }

 private:
  fs::path file_of(const Task& task, std::string_view suffix) const {
    return folder_ / fmt("{}.{}", recipe::path_safe(task.build.name), suffix);
  }
  void say(const std::string& line) const { provisioner_->fetcher().progress->say(line); }

  std::string inputs_of(const recipe::Cell& cell) {
    Value settings = cell.resolved;
    settings.erase("slurm");  // More time or memory for one cell is no reason to build the others again.
    const store::Cache& cache = provisioner_->fetcher().cache;
    return sys::fingerprint({to_json(settings), cell.id, cache.fingerprint_of(request_->with),
                             to_json(sources_for(cell, shared_).identity()),
                             to_json(recipe_files(cell.build.recipe_references, shared_)),
                             to_json(recipe_files(cell.test.recipe_references, shared_)),
                             cache.fingerprint_of(cell.test.files()), cell.full_version(),
                             join(*command_, " "), to_json(request_->timestamp), shared_.program,
                             provisioner_->policy().config.fingerprint(), toolchain::pip_index_settings(),
                             cell.indexes.fingerprint()});
  }

  std::vector<CellResult> reported(const Task& task) const {
    return reported_results(file_of(task, "json"), file_of(task, "tests"));
  }

  bool is_done(const Task& task) const {
    const std::vector<CellResult> results = reported(task);
    const auto is_there = [](const CellResult& result) {
      return result.ok() && sys::is_file(result.wheel) &&
             std::ranges::all_of(result.further_wheels, sys::is_file) &&
             store::read_manifest(result.wheel).standing == store::Manifest::Standing::Current;
    };
    const fs::path inputs = file_of(task, "inputs");
    return !request_->from && !results.empty() && std::ranges::all_of(results, is_there) &&
           sys::is_file(inputs) && sys::read_file(inputs) == task.inputs;
  }

  std::string script_for(const std::vector<Task*>& tasks) const {
    Strings arguments;
    for (const Task* task : tasks)
      append(arguments, Strings{cell_ids(task->build), recipe::path_safe(task->build.name)});
    return fmt(
        "#!/bin/sh\nset -- {}\nshift $((2 * SLURM_ARRAY_TASK_ID))\nout={}/\"$2\"\n"
        "exec {} --cell \"$1\" --jobs \"${{SLURM_CPUS_PER_TASK:-$SLURM_CPUS_ON_NODE}}\" --format json --json "
        "\"$out.tests\" >\"$out.json\" 2>>\"$out.log\"\n",
        join(mapped(arguments, shell_quote), " "), shell_quote(folder_.native()),
        join(mapped(*command_, shell_quote), " "));
  }

  void submit(const Strings& options, const std::vector<Task*>& tasks) {
    for (const Task* task : tasks) {
      for (const char* suffix : {"json", "log", "tests"}) sys::remove_tree(file_of(*task, suffix));
      sys::write_file(file_of(*task, "inputs"), task->inputs);
    }
    const fs::path script = file_of(*tasks.front(), "sh");
    sys::write_file(script, script_for(tasks));
    sys::Command sbatch = {
        .argv = {"sbatch", "--parsable", "--job-name=wheelsmith", fmt("--array=0-{}", tasks.size() - 1),
                 "--output=" + replace_all(folder_.native(), "%", "%%") + "/%A_%a.out"},
        .outlasts_interrupts = true};
    append(sbatch.argv, options);
    sbatch.argv.push_back(script);
    const std::string answer = sys::run_to("submit to Slurm", sbatch);
    const Strings parts = split(trim(last_lines(answer, 1)), ';');
    const std::string& id = parts.front();
    const std::string cluster = parts.size() > 1 ? parts[1] : "";
    if (!parse_number(id)) fail("sbatch gave no job id, but said: {}", answer);
    arrays_[cluster].push_back(id);
    for (size_t i = 0; i < tasks.size(); ++i) {
      tasks[i]->job = fmt("{}_{}", id, i);
      tasks[i]->cluster = cluster;
    }
    say(fmt("submitted {} as job {}{}", count_of(tasks.size(), "cell"), id,
            cluster.empty() ? "" : " on " + cluster));
  }

  /// Slurm remembers an ended job for some minutes, so this needs no accounting database.
  bool poll(const std::string& cluster, const Strings& arrays) {
    const sys::Outcome queue =
        sys::run(command_on(cluster, {"squeue", "--noheader", "--all", "--array", "--states=all",
                                      "--format=%i %T", "--jobs=" + join(arrays, ",")}));
    if (!queue.ok() && !queue.output.contains("Invalid job id")) return false;
    std::map<std::string, std::string> states;
    for (const std::string_view line : lines(queue.standard_output)) states.emplace(split_once(line, " "));
    for (Task& task : tasks_) {
      if (task.job.empty() || task.cluster != cluster || has_ended(task.state)) continue;
      const std::string state = states.contains(task.job) ? states.at(task.job) : "GONE";
      if (std::exchange(task.state, state) != state)
        say(fmt("{}: job {} is {}", task.build.name, task.job, lower(state)));
    }
    return true;
  }

  void follow() {
    constexpr auto longest_outage = 30min;
    const auto is_under_way = [](const Task& task) { return !task.job.empty() && !has_ended(task.state); };
    auto last_answer = std::chrono::steady_clock::now();
    for (auto pause = 500ms; std::ranges::any_of(tasks_, is_under_way);
         pause = std::min(pause * 11 / 10, 30'000ms)) {
      sys::wait(pause);
      bool have_all_answered = true;
      for (const auto& [cluster, arrays] : arrays_)
        have_all_answered = poll(cluster, arrays) && have_all_answered;
      if (have_all_answered) last_answer = std::chrono::steady_clock::now();
      if (std::chrono::steady_clock::now() - last_answer > longest_outage)
        fail("squeue keeps failing, so the jobs cannot be followed");
    }
  }

  void cancel() const {
    for (const auto& [cluster, arrays] : arrays_) {
      sys::Command scancel = command_on(cluster, {"scancel"});
      scancel.time_limit = 60s;
      scancel.outlasts_interrupts = true;
      append(scancel.argv, arrays);
      say(fmt("{} job {}", sys::run(scancel).ok() ? "cancelled" : "could not cancel", join(arrays, ", ")));
    }
  }

  std::vector<CellResult> results_of(const Task& task) const {
    if (std::vector<CellResult> results = reported(task); !results.empty()) {
      for (CellResult& result : results) {
        if (task.job.empty()) result.status = CellResult::Status::Unchanged;
        // Slurm signals all of a job's processes, so a step may die first, as if by the project's own fault.
        if (result.ok() || cause_for(task.state) == Cause::None) continue;
        result.status = CellResult::Status::Error;
        result.cause = cause_for(task.state);
        result.error = fmt("Slurm job {} ended as {}\n{}", task.job, task.state, result.error);
      }
      return results;
    }
    std::string output;
    for (const fs::path& file : {file_of(task, "log"), folder_ / (task.job + ".out")})
      output += sys::is_file(file) ? sys::read_file(file) : "";
    return for_each_cell(task.build, {.status = CellResult::Status::Error,
                                      .stage = "job",
                                      .error = std::string(trim(fmt("Slurm job {} ended as {}\n{}", task.job,
                                                                    task.state, last_lines(output, 12)))),
                                      .cause = cause_for(task.state),
                                      .log = sys::is_file(file_of(task, "log")) ? file_of(task, "log") : ""});
  }

  const Request* request_;
  const Strings* command_;
  const toolchain::Provisioner* provisioner_;
  fs::path folder_;
  sys::FileLock lock_;
  Shared shared_ = {.request = *request_, .provisioner = *provisioner_};
  std::vector<Task> tasks_;
  std::map<std::string, Strings> arrays_;  ///< Their ids, by cluster.
};

}  // namespace

fs::path slurm_folder(const Request& request) { return sys::normal(request.output_folder) / ".slurm"; }

std::vector<CellResult> build_on_slurm(const Request& request, const Strings& command,
                                       const toolchain::Provisioner& provisioner) {
  if (!sys::find_program("sbatch")) fail("--executor slurm needs sbatch, which is not on PATH");
  return Cluster(request, command, provisioner).build();
}

}  // namespace wheelsmith::pipeline
