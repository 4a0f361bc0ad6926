#include "pipeline/slurm.hpp"

#include <thread>

#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "pipeline/summary.hpp"
#include "shared_cache/shared_cache.hpp"
#include "sys/folder.hpp"
#include "sys/interrupt.hpp"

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

struct Job {
  recipe::Build build;
  Strings options;      ///< For its `build` command.
  std::string id;       ///< "17_3"; empty until it is submitted.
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

/// Returns the jobs that `slurm.shards` asks for. The builds of a variant share theirs, as they share
/// kernels.
std::vector<Job> shards_for(const std::vector<Job>& builds) {
  std::map<std::string, recipe::Build> variants;
  for (const Job& job : builds)
    append(variants[job.build.cells.front()->pinned_variant()].cells, job.build.cells);
  std::vector<Job> shards;
  for (auto& [name, variant] : variants) {
    const std::int64_t count = variant.cells.front()->resolved["slurm"]["shards"].integer();
    for (std::int64_t number = 1; count > 1 && number <= count; ++number) {
      variant.name = fmt("{}.shard-{}-of-{}", name, number, count);
      shards.push_back({.build = variant, .options = {fmt("--shard={}/{}", number, count)}});
    }
  }
  return shards;
}

class Cluster {
 public:
  Cluster(const Request& request, const Strings& command, const toolchain::Provisioner& provisioner)
      : request_(&request),
        command_(&command),
        provisioner_(&provisioner),
        folder_(slurm_folder(request)),
        lock_(folder_ / "lock") {}

  std::vector<CellResult> build(std::vector<CellResult> results) {
    std::vector<Job> builds;
    for (const recipe::Build& build : recipe::builds_of(request_->cells)) {
      if (!find_by(results, &CellResult::id, build.cells.front()->id)) builds.push_back({.build = build});
    }
    run_shards_of(builds);
    run(builds, "cell");
    for (const Job& job : jobs_) append(results, results_of(job));
    std::ranges::stable_sort(results, {}, [this](const CellResult& result) {
      return find_by(request_->cells, &recipe::Cell::id, result.id);
    });
    return results;
  }

 private:
  void run(std::vector<Job> jobs, std::string_view noun) {
    jobs_ = std::move(jobs);
    arrays_.clear();
    // Cells that need other resources cannot share an array.
    std::map<Strings, std::vector<Job*>> arrays;
    for (Job& job : jobs_) arrays[job.build.cells.front()->sbatch_options].push_back(&job);
    try {
      for (const auto& [options, array] : arrays) submit(options, array, noun);
      follow();
    } catch (...) {
      cancel();
      throw;
    }
  }

  /// A shard that fails only leaves its files to the build, which then also reports the error.
  void run_shards_of(std::vector<Job>& builds) {
    if (request_->shard || request_->from ||
        (request_->shared_cache && request_->shared_cache->is_read_only()))
      return;
    std::vector<Job> shards = shards_for(builds);
    if (shards.empty()) return;
    for (std::vector<Job>* jobs : {&shards, &builds}) {
      for (Job& job : *jobs) {
        if (!request_->shared_cache) job.options.push_back(fmt("--shared-cache={}", folder_ / "objects"));
      }
    }
    run(shards, "shard");
  }

  fs::path file_of(const Job& job, std::string_view suffix) const {
    return folder_ / fmt("{}.{}", recipe::path_safe(job.build.name), suffix);
  }
  void say(const std::string& line) const { provisioner_->fetcher().progress->say(line); }

  std::string script_for(const std::vector<Job*>& jobs) const {
    std::string cases;
    for (size_t i = 0; i < jobs.size(); ++i) {
      Strings arguments = {folder_ / recipe::path_safe(jobs[i]->build.name), "--cell",
                           cell_ids(jobs[i]->build)};
      append(arguments, jobs[i]->options);
      cases += fmt("  {}) set -- {} ;;\n", i, join(mapped(arguments, shell_quote), " "));
    }
    return fmt(
        "#!/bin/sh\ncase $SLURM_ARRAY_TASK_ID in\n{}esac\nout=$1\nshift\n"
        "exec {} \"$@\" --jobs \"${{SLURM_CPUS_PER_TASK:-$SLURM_CPUS_ON_NODE}}\" --format json --json "
        "\"$out.tests\" >\"$out.json\" 2>>\"$out.log\"\n",
        cases, join(mapped(*command_, shell_quote), " "));
  }

  void submit(const Strings& options, const std::vector<Job*>& jobs, std::string_view noun) {
    for (const Job* job : jobs) {
      for (const char* suffix : {"json", "log", "tests"}) sys::remove_tree(file_of(*job, suffix));
    }
    const fs::path script = file_of(*jobs.front(), "sh");
    sys::write_file(script, script_for(jobs));
    sys::Command sbatch = {
        .argv = {"sbatch", "--parsable", "--job-name=wheelsmith", fmt("--array=0-{}", jobs.size() - 1),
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
    for (size_t i = 0; i < jobs.size(); ++i) {
      jobs[i]->id = fmt("{}_{}", id, i);
      jobs[i]->cluster = cluster;
    }
    say(fmt("submitted {} as job {}{}", count_of(jobs.size(), noun), id,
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
    for (Job& job : jobs_) {
      if (job.cluster != cluster || has_ended(job.state)) continue;
      const std::string state = states.contains(job.id) ? states.at(job.id) : "GONE";
      if (std::exchange(job.state, state) != state)
        say(fmt("{}: job {} is {}", job.build.name, job.id, lower(state)));
    }
    return true;
  }

  void follow() {
    constexpr auto longest_outage = 30min;
    const auto is_under_way = [](const Job& job) { return !has_ended(job.state); };
    auto last_answer = std::chrono::steady_clock::now();
    for (auto pause = 500ms; std::ranges::any_of(jobs_, is_under_way);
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

  std::vector<CellResult> results_of(const Job& job) const {
    if (auto results = reported_results(file_of(job, "json"), file_of(job, "tests")); !results.empty()) {
      for (CellResult& result : results) {
        // Slurm signals all of a job's processes, so a step may die first, as if by the project's own fault.
        if (result.ok() || cause_for(job.state) == Cause::None) continue;
        result.status = CellResult::Status::Error;
        result.cause = cause_for(job.state);
        result.error = fmt("Slurm job {} ended as {}\n{}", job.id, job.state, result.error);
      }
      return results;
    }
    std::string output;
    for (const fs::path& file : {file_of(job, "log"), folder_ / (job.id + ".out")})
      output += sys::is_file(file) ? sys::read_file(file) : "";
    return for_each_cell(job.build, {.status = CellResult::Status::Error,
                                     .stage = Stage::Job,
                                     .error = std::string(trim(fmt("Slurm job {} ended as {}\n{}", job.id,
                                                                   job.state, last_lines(output, 12)))),
                                     .cause = cause_for(job.state),
                                     .log = sys::is_file(file_of(job, "log")) ? file_of(job, "log") : ""});
  }

  const Request* request_;
  const Strings* command_;
  const toolchain::Provisioner* provisioner_;
  fs::path folder_;
  sys::FileLock lock_;
  std::vector<Job> jobs_;
  std::map<std::string, Strings> arrays_;  ///< Their ids, by cluster.
};

}  // namespace

fs::path slurm_folder(const Request& request) { return sys::normal(request.output_folder) / ".slurm"; }

std::vector<CellResult> build_on_slurm(const Request& request, std::vector<CellResult> unchanged,
                                       const Strings& command, const toolchain::Provisioner& provisioner) {
  if (!sys::find_program("sbatch")) fail("--executor slurm needs sbatch, which is not on PATH");
  return Cluster(request, command, provisioner).build(std::move(unchanged));
}

}  // namespace wheelsmith::pipeline
