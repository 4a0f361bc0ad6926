#include "pipeline/stage_runner.hpp"

#include "base/json.hpp"
#include "base/json_mapping.hpp"
#include "base/request_inputs.hpp"
#include "base/wording.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::pipeline {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StageOutput, record, files_read, files_made, folder,
                                                is_repeatable, warnings)

namespace {

struct JournalEntry {
  bool has_passed = false;
  Inputs inputs;  ///< Only their hashes, since they may hold secrets.
  StageOutput output;
  std::string hash_of_files_read;
  std::string hash_of_files_made;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(JournalEntry, has_passed, inputs, output, hash_of_files_read,
                                                hash_of_files_made)

constexpr const char* given_wheel = "the wheel";

/// A journal that is missing or damaged only means that the work is done again.
std::optional<JournalEntry> read_journal(const fs::path& file) {
  try {
    return from_value<JournalEntry>(parse_json(sys::read_file(file), file));
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Returns why an entry's output cannot be used, or nothing.
std::string fault_of(const JournalEntry& entry, const store::Cache& cache) {
  const StageOutput& output = entry.output;
  if (!entry.has_passed) return "its last run did not pass";
  if (cache.fingerprint_of(output.files_made) != entry.hash_of_files_made ||
      (!output.folder.empty() && !sys::is_folder(output.folder)))
    return "its output is gone or has changed";
  if (cache.fingerprint_of(output.files_read) != entry.hash_of_files_read)
    return "a change in a file that it reads";
  return "";
}

std::string difference(const JournalEntry& entry, Inputs now, const Strings& unknown) {
  if (!entry.output.is_repeatable)
    return "its inputs were open to edits during its last run, or some were missing";
  Strings changed;
  for (const auto& [name, hash] : entry.inputs) now.try_emplace(name);
  for (const auto& [name, hash] : now) {
    if (!contains(unknown, name) && (!entry.inputs.contains(name) || entry.inputs.at(name) != hash))
      changed.push_back(name);
  }
  return changed.empty() ? "" : "a change in " + abridged(changed);
}

}  // namespace

std::string fingerprint_of(const Inputs& inputs) { return sys::fingerprint({serialized(inputs)}); }

fs::path StageRunner::journal_of(const Task& task, const Shared& shared) {
  return work_folder(*task.cell, shared) / fmt("{}.journal", name_of(task.stage));
}

fs::path StageRunner::log_of(const recipe::Cell& cell, const Shared& shared) {
  return work_folder(cell, shared) / "build.log";
}

StageRunner::StageRunner(const Scheduler::Start& start, const CellSetup& cell_setup, const Shared& of_the_run,
                         TaskResult& task_result)
    : setup(cell_setup),
      shared(of_the_run),
      result(task_result),
      jobs(start.jobs),
      folder(work_folder(*start.task.cell, shared)),
      log(sys::File::open_to_append(log_of(*start.task.cell, shared))),
      task_(start.task) {}

Value StageRunner::run(const std::string& wheel, Inputs inputs, const std::function<StageOutput()>& perform) {
  const store::Cache& cache = shared.provisioner.fetcher().cache;
  const std::string_view stage = name_of(task_.stage);
  inputs[given_wheel] = wheel;
  // The stages after the compile are wheelsmith's own work.
  if (task_.stage != Stage::Compile) {
    const ChosenWheels& with = task_.stage == Stage::Test ? setup.base.tested_with : setup.base.built_on;
    inputs.insert({{"wheelsmith itself", shared.program},
                   {"wheelsmith's rules", shared.provisioner.policy().config.fingerprint()},
                   {"the wheels of --with", to_json(with.identities)},
                   {"the container", shared.container["id"].text()}});
  }
  for (auto& [name, value] : inputs) value = sys::fingerprint({value});

  const fs::path file = journal_of(task_, shared);
  const std::optional<JournalEntry> last = read_journal(file);
  JournalEntry entry = last.value_or(JournalEntry());
  std::string reason = fault_of(entry, cache);
  const std::optional<Stage>& from = shared.request.from;
  if (from && task_.stage < *from) {
    if (!reason.empty() || entry.inputs[given_wheel] != inputs.at(given_wheel))
      fail("--from {} needs an earlier run that took the latest build through {}", name_of(*from), stage);
  } else if (from) {
    reason = "--from asks for it";
  } else if (reason.empty()) {
    reason = difference(entry, inputs, unknown_inputs);
    if (reason.empty()) reason = objection;
  }

  if (!reason.empty()) {
    if (shared.request.only_checks) fail("{} has to run", task_.id);
    Progress& progress = *shared.provisioner.fetcher().progress;
    progress.say(fmt("{}: {}", task_.cell->id, stage));
    result.status = CellResult::Status::Built;
    result.reason = last ? reason : "";
    sys::write_file(file, to_json(to_value(JournalEntry())));
    if (task_.stage == Stage::Compile) log.clear();
    log.append(fmt("== {}{}\n", stage, last ? fmt(" ({})", reason) : ""));
    has_stale_reads =
        entry.has_passed && cache.fingerprint_of(entry.output.files_read) != entry.hash_of_files_read;
    const Watch watch(progress, task_.cell->id, stage, log.path());
    entry = {.has_passed = true, .inputs = inputs, .output = perform()};
    entry.hash_of_files_read = cache.fingerprint_of(entry.output.files_read);
    entry.hash_of_files_made = cache.fingerprint_of(entry.output.files_made);
    sys::write_file(file, to_json(to_value(entry)));
  }
  result.warnings = entry.output.warnings;
  return entry.output.record;
}

}  // namespace wheelsmith::pipeline
