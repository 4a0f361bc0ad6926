#include "pipeline/cell_run.hpp"

#include <chrono>

#include "audit/audit.hpp"
#include "base/about.hpp"
#include "base/calendar.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "compile/compile.hpp"
#include "pep/name.hpp"
#include "pep/wheel_name.hpp"
#include "pipeline/base_wheels.hpp"
#include "pipeline/journal.hpp"
#include "pipeline/test_stage.hpp"
#include "repair/repair.hpp"
#include "report/audit_report.hpp"
#include "report/plan_report.hpp"
#include "report/test_report.hpp"
#include "store/manifest.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "testing/hardware.hpp"

namespace wheelsmith::pipeline {
namespace {

using Status = CellResult::Status;

/// A backend that ignores the cell, in a cross build above all, would otherwise give a sound but wrong wheel.
void require_wheel_for_cell(const fs::path& wheel, const recipe::Cell& cell) {
  const pep::WheelName name = pep::WheelName::parse(wheel.filename().native());
  if (!name.serves(cell.python))
    fail<Rejected>("the backend built {}, which is not for Python {}", wheel.filename(), cell.python.text());
  // A backend may or may not take a nightly's version from the recipe. Repair sets it in any case.
  const auto expected = pep::Version::parse(cell.version);
  if (!cell.is_nightly() && expected && expected->without_local() != name.version.without_local()) {
    fail<Rejected>("the backend built version {}, but the recipe says {}", name.version_text, cell.version);
  }
}

class CellRun {
 public:
  CellRun(const recipe::Cell& cell, Shared& shared, unsigned jobs, CellResult& result)
      : cell_(cell),
        shared_(shared),
        request_(shared.request),
        provisioner_(shared.provisioner),
        jobs_(jobs),
        result_(result),
        folder_(work_folder(cell, shared)),
        tree_(folder_ / "source"),
        lock_(folder_ / "lock"),
        log_(sys::File::open_to_append(folder_ / "build.log")),
        journal_(folder_ / "journal.json", provisioner_.fetcher().cache) {
    result_.log = log_.path();
  }

  void run() {
    try {
      set_up();
      run_stage(Stage::Compile, &CellRun::compile_inputs, &CellRun::compile);
      run_stage(Stage::Repair, &CellRun::repair_inputs, &CellRun::repair);
      run_stage(Stage::Audit, &CellRun::audit_inputs, &CellRun::audit);
      run_stage(Stage::Test, &CellRun::test_inputs, &CellRun::test);
      if (request_.until >= Stage::Audit) deliver();
      // The tree stays: a later repair may need libraries from it, and a later test its suite.
      sys::remove_tree(folder_ / "test");
    } catch (const std::runtime_error& error) {
      if (result_.stage != "setup" && sys::is_folder(tree_)) result_.tree = tree_;
      warn_of_older_wheels();
      log_.append(fmt("\n{} failed: {}\n", result_.stage, error.what()));
      throw;
    }
  }

 private:
  void set_up() {
    sources_ = &sources_for(cell_, shared_);
    tools_ = tools_for(cell_, shared_);
    base_ = build_on(request_.with, cell_, tools_, provisioner_.fetcher().cache);
    result_.tools = tools_.tools;
    result_.warnings = tools_.toolchain.gpu.warnings;
    if (!tools_.toolchain.gpu.knows_the_targets && cell_.variant.rocm.allow_old_runtime) {
      if (cell_.test.mock_gpu)
        result_.warnings.emplace_back("the mock GPU is left out, because that runtime cannot find it");
      cell_.accept_old_runtime();
    }
    if (base_.files.size() > 1)
      result_.warnings.push_back(
          fmt("--with gives {} projects, and the wheel requires them all", base_.files.size()));
  }

  void run_stage(Stage stage, std::string (CellRun::*inputs_of)() const, Value (CellRun::*perform)()) {
    if (stage > request_.until) return;
    result_.stage = name_of(stage);
    const std::string inputs = (this->*inputs_of)();
    if (request_.from && stage < *request_.from) {
      if (journal_.entry(stage).is_null() || journal_.entry(stage)["given"].text() != wheel_given_to(stage)) {
        fail("--from {} needs an earlier run that took the latest build through {}", name_of(*request_.from),
             name_of(stage));
      }
    } else if (request_.from || !journal_.is_current(stage, inputs)) {
      provisioner_.fetcher().progress->say(fmt("{}: {}", cell_.id, name_of(stage)));
      result_.status = Status::Built;
      journal_.forget(stage);
      if (stage == Stage::Compile) log_.clear();
      log_.append(fmt("== {}\n", name_of(stage)));
      Value entry = (this->*perform)();
      entry.set("given", wheel_given_to(stage));
      // What came of an opened tree is never taken for what the sources give.
      journal_.record(stage, entry["made_from"]["edited_in_a_shell"].flag() ? "opened" : inputs, entry);
    }
    const Value& entry = journal_.entry(stage);
    if (!entry["wheel"].is_null()) result_.wheel = entry["wheel"].text();
    append(result_.warnings, entry["warnings"].texts());
    if (stage != Stage::Test) return;
    if (!result_.tested) result_.tested = saved_test_result();
    result_.tests = result_.tested->has_suite ? result_.tested->tally() : "imports";
    if (std::ranges::any_of(result_.tested->checks, [](const testing::Case& check) {
          return check.is_on_mock_gpu() && check.outcome == testing::Outcome::Passed;
        }))
      result_.tests += "; mock GPU";
  }

  /// The hash of the wheel that a stage starts from.
  std::string wheel_given_to(Stage stage) const {
    if (stage == Stage::Compile) return "";
    return journal_.entry(stage == Stage::Repair ? Stage::Compile : Stage::Repair)["sha256"].text();
  }

  void warn_of_older_wheels() {
    const std::string pattern =
        fmt("{}-*-{}-*_{}.whl", cell_.project.empty() ? "*" : pep::escaped_name(cell_.project),
            cell_.python.abi_tag(), cell_.variant.machine);
    for (const fs::path& wheel : sys::list_folder(request_.output_folder, pattern)) {
      if (split_once(split(wheel.filename().native(), '-').at(1), "+").second != cell_.variant.local_version)
        continue;
      result_.warnings.push_back(fmt("{} is from an earlier run", wheel));
    }
  }

  /// For the stages that wheelsmith performs itself, where a new release or new rules can change the outcome.
  std::string own_inputs(Stage stage, Strings parts) const {
    append(parts, Strings{wheel_given_to(stage), sys::change_mark("/proc/self/exe"),
                          provisioner_.policy().config.fingerprint()});
    for (const fs::path& wheel : base_.files) parts.push_back(sys::change_mark(wheel));
    return sys::fingerprint(parts);
  }

  compile::Request compile_request() const {
    return {.cell = cell_,
            .tools = tools_,
            .sources = *sources_,
            .tree = tree_,
            .output_folder = folder_ / "raw",
            .jobs = jobs_,
            .resumes = request_.from == Stage::Compile};
  }

  std::string compile_inputs() const { return compile::fingerprint(compile_request()); }

  Value compile() {
    for (const toolchain::Tool& tool : tools_.tools)
      log_.append(fmt("using {} at {}\n", tool.text(), tool.path));
    const compile::Result built = compile::compile(compile_request(), provisioner_, log_);
    result_.wheel = built.wheel;
    require_wheel_for_cell(built.wheel, cell_);
    Value made_from = sources_->identity();
    made_from.set("tools", mapped(tools_.tools, &toolchain::Tool::json));
    made_from.set("build_packages", built.build_packages);
    if (!base_.files.empty()) made_from.set("with", base_.identities);
    Strings warnings = mapped(built.refused_downloads, [](const std::string& address) {
      return fmt("the build asked for {}, and went on without it", address);
    });
    if (built.was_opened) {
      made_from.set("edited_in_a_shell", true);
      warnings.emplace_back("it was built from a tree that was open to edits, not from the sources alone");
    }
    return Value::table({{"wheel", built.wheel.native()},
                         {"needs_folder", tree_.native()},
                         {"sha256", sys::sha256_of_file(built.wheel)},
                         {"made_from", made_from},
                         {"warnings", warnings}});
  }

  repair::Request repair_request() const {
    repair::Request request = {{cell_.repair}};
    request.wheel = journal_.entry(Stage::Compile)["wheel"].text();
    request.output_folder = folder_ / "repaired";
    request.start_paths_from(tree_);
    request.targets = cell_.variant.targets;
    request.toolkit = cell_.variant.toolkit;
    if (cell_.variant.family == gpu::Family::Rocm)
      request.rocm_release = toolchain::series_of(tools_.toolchain.gpu.version);
    request.check_cpu_level = false;  // The audit judges that, and takes waivers.
    append(request.library_paths, tools_.library_folders);
    append(request.library_paths, sys::split_paths(sys::variable("LD_LIBRARY_PATH")));
    append(request.bundle_host, tools_.toolchain.gpu.bundle_host);
    if (!cell_.variant.local_version.empty()) request.local_version = cell_.variant.local_version;
    if (cell_.is_nightly()) request.version = cell_.version;
    // A fixed time, so that two builds give the same bytes.
    request.timestamp = request_.timestamp.value_or(start_of_1980);
    request.allow_pure = true;
    request.jobs = jobs_;
    return request;
  }

  std::string repair_inputs() const {
    const repair::Request request = repair_request();
    return own_inputs(Stage::Repair,
                      {to_json(cell_.resolved["repair"]), join(request.library_paths, ":"),
                       cell_.variant.local_version, request.version, to_json(request.timestamp),
                       request.toolkit, request.rocm_release, join(cell_.variant.target_names(), " ")});
  }

  Value repair() {
    const repair::Request request = repair_request();
    sys::reset_folder(request.output_folder);
    const auto read = [&](const fs::path& wheel) {
      return audit::read_reference(wheel, provisioner_.policy(), jobs_);
    };
    const repair::Result repaired =
        repair::Repairer(provisioner_.policy(), provisioner_.fetcher().cache,
                         *provisioner_.fetcher().progress, mapped(base_.files, read))
            .repair(request);
    for (const std::string& note : repaired.notes) log_.append(note + "\n");
    Value::List bundled;
    Value::List watched;
    for (const repair::BundledLibrary& library : repaired.bundled) {
      log_.append(fmt("bundled {} as {}\n", library.source, library.member));
      bundled.push_back(Value::table(
          {{"member", library.member}, {"source", library.source.native()}, {"sha256", library.sha256}}));
      watched.emplace_back(library.source.native());
    }
    for (const fs::path& file : repaired.copied) watched.emplace_back(file.native());
    return Value::table({{"wheel", repaired.wheel.native()},
                         {"sha256", sys::sha256_of_file(repaired.wheel)},
                         {"bundled", bundled},
                         {"depends_on", watched}});
  }

  std::string audit_inputs() const {
    return own_inputs(Stage::Audit, {to_json(cell_.resolved["audit"]), to_json(cell_.resolved["repair"]),
                                     join(cell_.variant.target_names(), " ")});
  }

  Value audit() {
    const audit::Result result =
        audit::audit({.inputs = {{.wheel = result_.wheel,
                                  .options = audit::Options::for_cell(cell_, provisioner_.policy())}},
                      .with = base_.files,
                      .jobs = jobs_},
                     provisioner_.policy());
    const std::string text = report::audit_text(result, {});
    log_.append(text);
    if (!result.ok()) fail<Rejected>("{}", trim(text));
    Strings warnings;
    for (const audit::Finding& finding : result.findings) {
      if (finding.severity == audit::Severity::Warning)
        warnings.push_back(fmt("{}: {}: {}", finding.check, finding.path, finding.message));
    }
    for (const auto& [finding, reason] : result.waived)
      add_unique(warnings, fmt("{} is waived: {}", finding.check, reason));
    for (const recipe::Waiver& waiver : result.unused_waivers)
      warnings.push_back(fmt("the waiver of {} is unused", waiver.check));
    return Value::table({{"result", report::audit_json(result)}, {"warnings", warnings}});
  }

  std::string test_inputs() const {
    Strings parts = {to_json(cell_.resolved["test"]), to_json(sources_->identity()), tools_.python.tool.path,
                     join(audit::Options::for_cell(cell_, provisioner_.policy()).external, " "),
                     cell_.variant.rocm.index};
    for (const testing::Gpu& gpu : testing::find_gpus()) parts.push_back(gpu.target.name);
    return own_inputs(Stage::Test, parts);
  }

  fs::path test_report() const { return folder_ / "test.json"; }
  testing::Result saved_test_result() const {
    return testing::Result::from_json(parse_json(sys::read_file(test_report()), test_report()));
  }

  Value test() {
    testing::Request request = test_request_for(cell_, provisioner_);
    request.wheel = result_.wheel;
    request.suite = suite_in(tree_, cell_);
    request.with = base_.files;
    request.toolchain = [this](const recipe::Variant& /*variant*/) { return tools_.toolchain; };
    request.folder = folder_ / "test";
    request.jobs = jobs_;
    const testing::Result& tested = result_.tested.emplace(testing::test(request, provisioner_, log_));
    log_.append(report::test_text({tested}, {}));
    if (!tested.ok()) fail<Rejected>("{}", report::test_failures_text(tested));
    sys::write_file(test_report(), to_json(tested.json()));

    Strings files = {test_report()};
    append(files, cell_.test.files());
    return Value::table({{"depends_on", files}, {"warnings", report::test_warnings(tested)}});
  }

  /// The manifest goes first, so that a wheel is never there without one.
  void deliver() {
    const fs::path made = std::exchange(result_.wheel, request_.output_folder / result_.wheel.filename());
    if (const std::string& maker = shared_.makers.get(made.filename(), [this] { return cell_.id; });
        maker != cell_.id) {
      result_.warnings.push_back(
          fmt("one file name serves several Pythons, so the wheel of {} is the one that is kept", maker));
      return;
    }
    const std::string sha256 = journal_.entry(Stage::Repair)["sha256"].text();
    const bool tested = request_.until == Stage::Test || journal_.is_current(Stage::Test, test_inputs());
    store::write_manifest(result_.wheel,
                          {{"wheelsmith", tool_version()},
                           {"wheel", Value::table({{"file", made.filename().native()}, {"sha256", sha256}})},
                           {"cell", report::cell_json(cell_)},
                           {"recipe", cell_.resolved},
                           {"made_from", journal_.entry(Stage::Compile)["made_from"]},
                           {"stand_in_rocm", tools_.toolchain.gpu.is_stand_in},
                           {"warnings", result_.warnings},
                           {"bundled", journal_.entry(Stage::Repair)["bundled"]},
                           {"audit", journal_.entry(Stage::Audit)["result"]},
                           {"tests", tested ? with_test_result({}, saved_test_result()) : Value::table({})}});
    if (!sys::is_file(result_.wheel) || sys::sha256_of_file(result_.wheel) != sha256)
      sys::copy_whole(made, result_.wheel);
  }

  recipe::Cell cell_;
  Shared& shared_;
  const Request& request_;
  const toolchain::Provisioner& provisioner_;
  unsigned jobs_;
  CellResult& result_;
  fs::path folder_;
  fs::path tree_;
  sys::FileLock lock_;
  sys::File log_;
  Journal journal_;
  const compile::Sources* sources_ = nullptr;
  toolchain::CellTools tools_;
  BaseWheels base_;
};

}  // namespace

CellResult run_cell(const recipe::Cell& cell, Shared& shared, unsigned jobs) {
  const auto start = std::chrono::steady_clock::now();
  CellResult result = {.id = cell.id, .stage = "setup"};
  try {
    CellRun(cell, shared, jobs, result).run();
  } catch (const std::runtime_error& error) {
    result.status = dynamic_cast<const Rejected*>(&error) ? Status::Failed : Status::Error;
    result.error = error.what();
    result.cause = cause_of(error);
    shared.provisioner.fetcher().progress->say(fmt("{}: {} failed", cell.id, result.stage));
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace wheelsmith::pipeline
