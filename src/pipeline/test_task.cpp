#include "base/request_inputs.hpp"
#include "pipeline/delivery.hpp"
#include "pipeline/named_files.hpp"
#include "pipeline/tasks.hpp"
#include "pipeline/test_stage.hpp"
#include "report/test_report.hpp"
#include "store/record_mapping.hpp"
#include "sys/folder.hpp"
#include "testing/hardware.hpp"
#include "toolchain/pip_settings.hpp"

namespace wheelsmith::pipeline {

namespace {

struct TestsPassed {
  store::TestRuns runs;
  Value report;  ///< It is that of the cell's own wheel.
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TestsPassed, runs, report)

Strings test_commands(const recipe::TestSettings& test) {
  Strings commands = {test.driver};
  for (const recipe::SmokeCheck& check : test.smoke) {
    append(commands, Strings{check.command, check.code});
    append(commands, check.flags);
  }
  for (const auto& [name, value] : test.environment) commands.push_back(value);
  return commands;
}

testing::Request test_request(const StageRunner& stage, const BuiltWheel& wheel, const OutputFile& output) {
  const CellSetup& setup = stage.setup;
  const toolchain::Provisioner& provisioner = stage.shared.provisioner;
  testing::Request request = test_request_for(
      setup.cell, output.output_of(setup.cell, provisioner.policy().gpus).variant, provisioner);
  request.wheel = output.file;
  request.suite = suite_in(wheel.tree, setup.cell);
  request.with = setup.base.tested_with.files;
  if (!output.libraries.empty()) request.with.push_back(output.libraries);
  request.built_with = wheel.record.made_from.build_packages;
  request.toolchain = [&setup](const recipe::Variant& /*variant*/) { return setup.tools.toolchain; };
  request.folder = stage.folder / "test";
  request.known = &stage.shared.known_members;
  request.may_await_gpu = true;
  return request;
}

/// The output folder knows of later runs, which the journal does not.
bool has_standing_pass(const OutputFile& output, const StageRunner& stage) {
  const store::Manifest manifest =
      store::read_manifest(stage.shared.request.output_folder / output.file.filename());
  const auto is_own = [&](const store::TestRun& run) {
    return !run.planned.empty() && run.environment.python == stage.setup.cell.python.text() &&
           run.environment.changes.empty();
  };
  return output.kind == recipe::Output::Kind::Libraries ||
         (std::ranges::any_of(store::results_for(manifest.test_runs, output.sha256), is_own) &&
          std::ranges::none_of(manifest.open_failures(output.sha256), is_own));
}

StageOutput run_tests(StageRunner& stage, const BuiltWheel& wheel) {
  const NamedFiles named(test_commands(stage.setup.cell.test));
  TestsPassed passed;
  StageOutput stage_output;
  for (const OutputFile& output : wheel.outputs) {
    // Shared libraries are tested through the wheels that require them.
    if (output.kind == recipe::Output::Kind::Libraries) continue;
    testing::Request request = test_request(stage, wheel, output);
    request.jobs = stage.jobs;
    const auto [tested, run] = test_on_record(request,
                                              {.cell = &stage.setup.cell,
                                               .recipe_id = stage.shared.recipe_id,
                                               .sha256 = output.sha256,
                                               .recorded_beside = delivered_copy(output, stage.shared)},
                                              stage.shared.provisioner, stage.log);
    stage.log.append(report::test_text({tested}, {}));
    if (!tested.ok()) {
      stage.result.tested = tested;
      stage.result.wheels = {output.file};
      fail<Rejected>("{}", report::test_failures_text(tested));
    }
    if (passed.runs.empty()) {
      passed.report = tested.json();
      stage_output.warnings = report::test_warnings(tested);
    }
    passed.runs.push_back(run);
  }
  sys::remove_tree(stage.folder / "test");
  stage_output.record = to_value(passed);
  stage_output.files_read = named.inputs();
  stage_output.is_repeatable = !named.were_edited();
  return stage_output;
}

}  // namespace

store::TestRuns test_task(StageRunner& stage, const BuiltWheel& wheel) {
  const CellSetup& setup = stage.setup;
  const recipe::Cell& cell = setup.cell;
  Strings gpus_of_the_job = cell.sbatch_options;
  std::erase_if(gpus_of_the_job, [](const std::string& option) { return !option.contains("gpu"); });
  const std::string gpus = "the GPUs";
  Inputs inputs = {
      {"the sources", to_json(setup.sources->identity())},
      {"the recipe's files", to_json(recipe_files(cell.test.recipe_references, stage.shared)) +
                                 stage.shared.provisioner.fetcher().cache.fingerprint_of(cell.test.files())},
      {"python", setup.tools.python.tool.path},
      {"the package indexes", toolchain::pip_index_settings(cell.test.requirements, cell.wheel_project()) +
                                  cell.indexes.fingerprint()},
      {"slurm.gpus", serialized(gpus_of_the_job)},
      {gpus, serialized(mapped(testing::find_gpus(), &testing::Gpu::target))}};
  for (const auto& [name, value] : variables_from_the_shell(cell.test)) inputs["$" + name] = value;
  testing::Request request = test_request(stage, wheel, wheel.outputs.front());
  add_fields(inputs, std::exchange(request.settings, {}));
  add_fields(inputs, request);

  // The machine that submits a job need not have the job's GPUs.
  if (stage.shared.request.only_checks) stage.unknown_inputs = {gpus};
  if (!std::ranges::all_of(wheel.outputs,
                           [&](const OutputFile& output) { return has_standing_pass(output, stage); }))
    stage.objection = "the output folder has no pass of it that still stands";
  const auto passed = from_value<TestsPassed>(
      stage.run(wheel.fingerprint(), inputs, [&] { return run_tests(stage, wheel); }));
  stage.result.tested = testing::Result::from_json(passed.report);
  return passed.runs;
}

}  // namespace wheelsmith::pipeline
