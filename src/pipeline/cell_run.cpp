#include "pipeline/cell_run.hpp"

#include <chrono>

#include "audit/options.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "pipeline/delivery.hpp"
#include "pipeline/named_files.hpp"
#include "pipeline/prefetch.hpp"
#include "pipeline/test_stage.hpp"
#include "report/test_report.hpp"
#include "store/record_mapping.hpp"
#include "sys/folder.hpp"
#include "sys/interrupt.hpp"
#include "testing/hardware.hpp"
#include "toolchain/pip_settings.hpp"

namespace wheelsmith::pipeline {
namespace {

using Status = CellResult::Status;

bool serves_several_pythons(const pep::WheelName& name) { return name.pythons().size() > 1; }

/// Such a wheel is delivered only when all of its cells have passed.
bool is_shared(const pep::WheelName& name, const recipe::Cell& cell) {
  return serves_several_pythons(name) || cell.is_on_stable_abi();
}

Strings test_commands(const recipe::TestSettings& test) {
  Strings commands = {test.driver};
  for (const recipe::SmokeCheck& check : test.smoke) {
    append(commands, Strings{check.command, check.code});
    append(commands, check.flags);
  }
  for (const auto& [name, value] : test.environment) commands.push_back(value);
  return commands;
}

std::string tests_column(const testing::Result& tested) {
  const bool passed_on_mock = std::ranges::any_of(tested.checks, [](const testing::Case& check) {
    return check.is_on_mock_gpu() && check.outcome == testing::Outcome::Passed;
  });
  if (tested.suite_awaits_gpu) return "imports; suite not run";
  return (tested.has_suite ? tested.tally() : "imports") + (passed_on_mock ? "; mock GPU" : "");
}

}  // namespace

CellRun::CellRun(const recipe::Cell& cell, Shared& shared, std::vector<const CellRun*> elders)
    : cell_(&cell), shared_(&shared), elders_(std::move(elders)), result_{.id = cell.id, .stage = "setup"} {}

void CellRun::lead(const recipe::Cell& follower) {
  if (follower.build_name() != cell_->build_name()) waiting_.push_back(&follower);
}

void CellRun::announce_compiled() {
  prefetcher_.request_stop();
  if (!compiled_.try_wait()) compiled_.count_down();
}

void CellRun::announce_made() {
  announce_compiled();
  if (made_.try_wait()) return;
  result_when_made_ = result_;
  made_.count_down();
}

void CellRun::run(unsigned jobs) {
  // The first cell of a variant compiles what does not depend on Python, and the rest find that in the cache.
  if (!elders_.empty()) elders_.front()->compiled_.wait();
  const auto start = std::chrono::steady_clock::now();
  try {
    try {
      sys::throw_if_interrupted();
      make_and_test(jobs);
    } catch (const std::runtime_error& error) {
      note_failure(error);
    }
  } catch (...) {
    announce_made();
    throw;
  }
  announce_made();
  result_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void CellRun::make_and_test(unsigned jobs) {
  stages_ = std::make_unique<StageRunner>(*cell_, *shared_, result_);
  {
    const Stopwatch stopwatch(result_.stage_seconds[result_.stage]);
    outdate_other_states(*cell_, sources_for(*cell_, *shared_), *shared_);
    setup_ = std::make_unique<const CellSetup>(CellSetup::of(*cell_, *shared_));
  }
  result_.tools = setup_->tools.tools;
  result_.warnings = setup_->warnings;
  const auto maker =
      std::ranges::find_if(elders_, [this](const CellRun* elder) { return can_use_wheel_of(*elder); });
  maker == elders_.end() ? make_wheel(jobs) : take_wheel_of(**maker);
  announce_made();
  if (shared_->request.until >= Stage::Audit) test(jobs);
  if (maker_ == this && !is_shared(*compiled_name_, *cell_)) deliver_for({this});
  // The tree stays: a later repair may need libraries from it, and a later test its suite.
  sys::remove_tree(stages_->folder() / "test");
}

bool CellRun::can_use_wheel_of(const CellRun& elder) const {
  if (elder.cell_->build_name() == cell_->build_name()) return true;
  // Without a promise, only the first is waited for, so that the others can compile side by side.
  const Strings tables = {"source", "extra_source", "patch", "dependency", "env",   "build",
                          "rocm",   "repair",       "audit", "indexes",    "output"};
  return &elder == elders_.front() && elder.compiled_name_ && elder.compiled_name_->serves(cell_->python) &&
         elder.cell_->settings_text(tables) == cell_->settings_text(tables);
}

void CellRun::make_wheel(unsigned jobs) {
  WheelBuilder builder(*setup_, *shared_, *stages_, jobs);
  outdate_other_compiles(*cell_, builder.compile_inputs(), *shared_);
  const BuiltWheel raw = builder.compile([this](const std::vector<Strings>& requirements) {
    if (shared_->request.jobs > 1) prefetcher_ = prefetch(waiting_, requirements, *shared_);
  });
  compiled_name_ =
      std::make_unique<const pep::WheelName>(pep::WheelName::parse(raw.main().file.filename().native()));
  announce_compiled();
  for (const CellRun* elder :
       serves_several_pythons(*compiled_name_) ? elders_ : std::vector<const CellRun*>()) {
    elder->compiled_.wait();
    if (!elder->compiled_name_ || elder->compiled_name_->file_name() != compiled_name_->file_name()) continue;
    result_.warnings.push_back(
        fmt("one file name serves several Pythons, so the wheel of {} is the one that is tested and kept",
            elder->cell_->id));
    take_wheel_of(*elder);
    return;
  }
  // It also packs the bundled libraries for them all.
  if (!elders_.empty()) elders_.front()->made_.wait();
  wheel_ = std::make_shared<const BuiltWheel>(builder.repair_and_audit(raw));
}

void CellRun::take_wheel_of(const CellRun& maker) {
  announce_compiled();
  maker.made_.wait();
  sys::throw_if_interrupted();
  const CellResult& made = maker.result_when_made_;
  maker_ = maker.maker_;
  result_.stage = made.stage;
  result_.wheel = made.wheel;
  if (made.status == Status::Built) result_.status = Status::Built;
  if (!maker.wheel_) {
    result_.log = made.log;
    if (made.status == Status::Failed) throw Rejected(made.error, made.cause);
    throw Error(made.error, made.cause);
  }
  if (!maker_->compiled_name_->serves(cell_->python)) {
    result_.stage = name_of(Stage::Compile);
    fail<Rejected>("build.abi promises one wheel for several Pythons, but {} is not for Python {}",
                   maker_->compiled_name_->file_name(), cell_->python.text());
  }
  wheel_ = maker.wheel_;
}

void CellRun::test(unsigned jobs) {
  const recipe::Cell& cell = setup_->cell;
  Strings parts = {cell.settings_text({"test"}),
                   to_json(setup_->sources->identity()),
                   to_json(recipe_files(cell.test.recipe_references, *shared_)),
                   shared_->provisioner.fetcher().cache.fingerprint_of(cell.test.files()),
                   setup_->tools.python.tool.path,
                   join(audit::Options::for_cell(cell, shared_->provisioner.policy()).external, " "),
                   cell.variant.rocm.index,
                   toolchain::pip_index_settings()};
  append(parts, mapped(cell.against, &recipe::Against::test_pin));
  parts.push_back(cell.indexes.fingerprint());
  for (const testing::Gpu& gpu : testing::find_gpus()) parts.push_back(gpu.target.name);
  const StageRunner::Inputs inputs = stages_->own_inputs(*setup_, wheel_->fingerprint(), parts);
  if (shared_->request.until < Stage::Test) {
    if (stages_->journal().is_current(Stage::Test, inputs.fingerprint))
      passes_ = from_value<store::TestRuns>(stages_->journal().entry(Stage::Test)["runs"]);
    return;
  }
  const Value entry = stages_->run(Stage::Test, inputs, [&] { return run_tests(jobs); });
  if (!result_.tested) {
    const fs::path report = stages_->folder() / "test.json";
    result_.tested = testing::Result::from_json(parse_json(sys::read_file(report), report));
  }
  passes_ = from_value<store::TestRuns>(entry["runs"]);
  result_.tests = tests_column(*result_.tested);
}

store::TestRun CellRun::test_output(const OutputFile& output, unsigned jobs) {
  const recipe::Cell& cell = setup_->cell;
  testing::Request request = test_request_for(
      cell, output.output_of(cell, shared_->provisioner.policy().gpus).variant, shared_->provisioner);
  request.wheel = output.file;
  request.suite = suite_in(wheel_->tree, cell);
  request.with = setup_->base.files;
  if (!output.libraries.empty()) request.with.push_back(output.libraries);
  request.built_with = wheel_->record.made_from.build_packages;
  request.toolchain = [this](const recipe::Variant& /*variant*/) { return setup_->tools.toolchain; };
  request.folder = stages_->folder() / "test";
  request.jobs = jobs;
  request.known = &shared_->known_members;
  request.may_await_gpu = true;
  const auto [tested, run] = test_on_record(
      request, {.cell = &cell, .sha256 = output.sha256, .recorded_beside = delivered_copy(output, *shared_)},
      shared_->provisioner, stages_->log());
  if (!result_.tested || !tested.ok()) result_.tested = tested;
  stages_->log().append(report::test_text({tested}, {}));
  if (tested.ok()) return run;
  result_.wheel = output.file;
  fail<Rejected>("{}", report::test_failures_text(tested));
}

Value CellRun::run_tests(unsigned jobs) {
  const NamedFiles named(test_commands(setup_->cell.test));
  store::TestRuns runs;
  for (const OutputFile& output : wheel_->outputs) {
    // Shared libraries are tested through the wheels that require them.
    if (output.kind != recipe::Output::Kind::Libraries) runs.push_back(test_output(output, jobs));
  }
  const testing::Result tested = result_.tested.value_or(testing::Result());
  const fs::path report = stages_->folder() / "test.json";
  sys::write_file(report, to_json(tested.json()));
  Strings files = named.inputs();
  files.push_back(report);
  return Value::table({{"depends_on", files},
                       {"unrepeatable", named.were_edited()},
                       {"runs", to_value(runs)},
                       {"warnings", report::test_warnings(tested)}});
}

void CellRun::deliver_for(const std::vector<CellRun*>& users) {
  if (shared_->request.until < Stage::Audit) return;
  BuiltWheel wheel = *wheel_;
  for (const CellRun* user : users) {
    for (const std::string& warning : user->result_.warnings) add_unique(wheel.record.warnings, warning);
    append(wheel.record.test_runs, user->passes_);
  }
  append(result_.warnings, deliver(wheel, setup_->cell, *shared_));
  const Paths files = mapped(wheel.outputs, [&](const OutputFile& output) {
    return shared_->request.output_folder / output.file.filename();
  });
  for (CellRun* user : users) {
    user->result_.wheel = files.front();
    user->result_.further_wheels = {files.begin() + 1, files.end()};
  }
}

void CellRun::deliver_shared_wheel(const std::vector<CellRun*>& all) {
  if (maker_ != this || !wheel_ || !is_shared(*compiled_name_, *cell_)) return;
  std::vector<CellRun*> users = all;
  std::erase_if(users, [this](const CellRun* run) { return run->maker_ != this || !run->wheel_; });
  // A cell that failed before it took this wheel is one of its Pythons all the same.
  const auto failed = std::ranges::find_if(all, [this](const CellRun* run) {
    return !run->result_.ok() && run->cell_->pinned_variant() == cell_->pinned_variant() &&
           compiled_name_->serves(run->cell_->python);
  });
  if (failed != all.end()) {
    if (*failed != this)
      result_.warnings.push_back(fmt("{} is not delivered, because {} failed", wheel_->main().file.filename(),
                                     (*failed)->cell_->id));
    return;
  }
  try {
    deliver_for(users);
  } catch (const std::runtime_error& error) {
    note_failure(error);
  }
}

void CellRun::note_failure(const std::runtime_error& error) {
  result_.status = dynamic_cast<const Rejected*>(&error) ? Status::Failed : Status::Error;
  result_.error = error.what();
  result_.cause = cause_of(error);
  const fs::path tree = work_folder(*maker_->cell_, *shared_) / "source";
  if (result_.stage != "setup" && sys::is_folder(tree)) result_.tree = tree;

  append(result_.warnings, earlier_files_of(*cell_, *shared_));
  shared_->provisioner.fetcher().progress->say(fmt("{}: {} failed", cell_->id, result_.stage));
  try {
    if (stages_) stages_->log().append(fmt("\n{} failed: {}\n", result_.stage, error.what()));
  } catch (const Error& unwritten) {
    result_.warnings.emplace_back(unwritten.what());
  }
}

}  // namespace wheelsmith::pipeline
