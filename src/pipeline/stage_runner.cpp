#include "pipeline/stage_runner.hpp"

#include "base/json.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::pipeline {

StageRunner::StageRunner(const recipe::Cell& cell, const Shared& shared, CellResult& result)
    : shared_(&shared),
      result_(&result),
      folder_(work_folder(cell, shared)),
      log_(sys::File::open_to_append(folder_ / "build.log")),
      journal_(folder_ / "journal.json", shared.provisioner.fetcher().cache) {
  result.log = log_.path();
}

Value StageRunner::run(Stage stage, const Inputs& inputs, const std::function<Value()>& perform) {
  const std::optional<Stage>& from = shared_->request.from;
  result_->stage = name_of(stage);
  if (from && stage < *from) {
    if (journal_.entry(stage).is_null() || journal_.entry(stage)["given"].text() != inputs.wheel)
      fail("--from {} needs an earlier run that took the latest build through {}", name_of(*from),
           name_of(stage));
  } else if (from || !journal_.is_current(stage, inputs.fingerprint)) {
    shared_->provisioner.fetcher().progress->say(fmt("{}: {}", result_->id, name_of(stage)));
    result_->status = CellResult::Status::Built;
    journal_.forget(stage);
    if (stage == Stage::Compile) log_.clear();
    log_.append(fmt("== {}\n", name_of(stage)));
    const Watch watch(*shared_->provisioner.fetcher().progress, result_->id, name_of(stage), log_.path());
    const Stopwatch stopwatch(result_->stage_seconds[result_->stage]);
    Value entry = perform();
    entry.set("given", inputs.wheel);
    journal_.record(stage, entry["unrepeatable"].flag() ? "unrepeatable" : inputs.fingerprint, entry);
  }
  const Value& entry = journal_.entry(stage);
  if (!entry["wheel"].is_null()) result_->wheel = entry["wheel"].text();
  append(result_->warnings, entry["warnings"].texts());
  return entry;
}

StageRunner::Inputs StageRunner::own_inputs(const CellSetup& setup, const std::string& wheel,
                                            Strings parts) const {
  append(parts, Strings{wheel, shared_->program, shared_->provisioner.policy().config.fingerprint(),
                        to_json(setup.base.identities), shared_->container["id"].text()});
  return {.fingerprint = sys::fingerprint(parts), .wheel = wheel};
}

}  // namespace wheelsmith::pipeline
