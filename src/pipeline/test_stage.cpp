#include "pipeline/test_stage.hpp"

#include <chrono>

#include "audit/options.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "pipeline/named_files.hpp"
#include "recipe/secrets.hpp"
#include "recipe/variables.hpp"
#include "store/record_mapping.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::pipeline {
namespace {

/// A large suite's every test would dwarf the rest of the manifest.
Value brief(const testing::Result& result) {
  Value json = result.json();
  for (const char* key : {"wheel", "sha256", "recheck", "tests", "unused_skips"}) json.erase(key);
  for (const testing::Outcome outcome : {testing::Outcome::Failed, testing::Outcome::Flaky})
    json.set(name_of(outcome), mapped(result.tests_that(outcome), &testing::Case::id));
  return json;
}

std::int64_t microseconds_now() {
  return std::chrono::duration_cast<std::chrono::microseconds>(
             std::chrono::system_clock::now().time_since_epoch())
      .count();
}

/// Returns what a run with these settings does, but for its Python and its releases.
store::TestEnvironment environment_of(const recipe::TestSettings& settings, const store::Cache& cache) {
  Strings checks = {settings.checks_as_written};
  for (const fs::path& file : settings.files()) checks.push_back(cache.read(file));
  // Those of a shipped recipe are not on disk until it is built, and change only with wheelsmith.
  for (const fs::path& file : mapped(settings.recipe_references, path_at_start)) {
    if (sys::is_file(file) && !sys::is_inside(file, cache.shipped_root()))
      checks.push_back(sys::sha256_of_file(file));
  }
  return {.needs_gpu = settings.require_gpu,
          .checks = settings.checks_as_written.empty() ? "" : sys::fingerprint(checks),
          .suite = settings.suite_name(),
          .max_failures = settings.max_failures,
          .leniencies = settings.oldest_glibc ? Strings() : Strings{"--no-oldest-glibc"}};
}

std::map<std::string, std::string> releases_of(const recipe::AgainstList& against) {
  return from_value<std::map<std::string, std::string>>(recipe::against_json(against));
}

store::TestRun start_of(const testing::Request& request, const TestOccasion& occasion,
                        const store::Cache& cache) {
  store::TestEnvironment environment = environment_of(request.settings, cache);
  environment.python = request.python ? request.python->text() : std::string(store::unrecorded);
  environment.against = releases_of(request.against);
  if (request.settings.suite.empty() && !request.suite.empty()) {
    const fs::path place = fs::weakly_canonical(request.suite);
    environment.suite = sys::is_inside(place, ".") ? fs::relative(place) : place.filename();
    environment.suite_location = sys::fingerprint({place});
  }
  environment.changes = occasion.changes;
  append(environment.leniencies, occasion.leniencies);
  store::TestRun run = {.time = microseconds_now(),
                        .sha256 = occasion.sha256,
                        .environment = environment,
                        .shard = request.shard.number,
                        .shards = request.shard.count};
  sys::Environment taken = variables_from_the_shell(request.settings);
  // A token that has expired is replaced, and the tests are the same for that.
  std::erase_if(taken, [](const auto& variable) { return recipe::is_secret(variable.first, "any"); });
  if (!taken.empty()) run.variables = sys::fingerprint({to_json(to_value(taken))});
  run.id = sys::fingerprint({to_json(to_value(run)), request.folder});
  if (occasion.cell && environment.suite_location.empty()) {
    const store::TestEnvironment own = environment_of(occasion.cell->test, cache);
    if (environment.suite.empty() || environment.suite == own.suite) run.planned = own.fingerprint();
  }
  return run;
}

store::TestRun::Outcome outcome_of(const testing::Result& result) {
  if (result.ok()) return store::TestRun::Outcome::Passed;
  const bool only_lacks_gpu = result.lacks_required_gpu && result.problems.size() == 1 &&
                              !result.is_over_budget() && testing::Result{.checks = result.checks}.ok();
  return only_lacks_gpu ? store::TestRun::Outcome::LackedGpu : store::TestRun::Outcome::Failed;
}

void add_result(store::TestRun& run, const testing::Result& result) {
  using testing::Outcome;
  run.time = microseconds_now();
  run.outcome = outcome_of(result);
  run.report = brief(result);
  if (!result.python.empty()) run.environment.python = result.python;
  if (result.lacks_required_gpu) run.environment.needs_gpu = true;
  if (result.had_gpu) run.gpu = result.system["GPU"].text(store::unrecorded);
  run.emulated = !result.emulator.empty();
  for (const auto& [package, series] : run.environment.against) {
    if (!result.system[package].is_null()) run.installed[package] = result.system[package].text();
  }
  for (const std::string& problem : result.problems)
    run.problems.emplace_back(split_once(problem, "\n").first);
  for (const testing::Case& check : result.checks) {
    if (check.outcome == Outcome::Failed) run.failed_checks.push_back(check.id);
    if (check.needs_gpu) ++run.awaiting_gpu;
    if (check.outcome != Outcome::Passed) continue;
    run.passed_checks.push_back(check.id);
    run.ran_on_mock_gpu = run.ran_on_mock_gpu || check.is_on_mock_gpu();
  }
  for (const testing::Case& test : result.tests) {
    if (test.outcome == Outcome::Failed) run.failed_tests.push_back(test.id);
    if (test.outcome == Outcome::Passed || test.outcome == Outcome::Flaky)
      run.passed_tests.push_back(test.id);
    if (test.needs_gpu) ++run.awaiting_gpu;
  }
  run.tests_run = run.passed_tests.size() + run.failed_tests.size();
  if (result.is_for_cpu_alone) run.awaiting_gpu = 0;
}

}  // namespace

recipe::Skips read_skip_lists(const Paths& files, const store::Cache& cache, const policy::Policy& policy) {
  recipe::Skips skips;
  for (const fs::path& file : files)
    append(skips, recipe::parse_skip_list(cache.read(file), file, policy.gpus));
  return skips;
}

sys::Environment variables_from_the_shell(const recipe::TestSettings& settings) {
  const std::string written = to_json(settings.environment_as_written);
  sys::Environment variables = sys::host_environment();
  std::erase_if(variables, [&](const auto& variable) {
    // The tests have these of their own.
    return contains(Strings{"PATH", "HOME", "LANG", "VIRTUAL_ENV"}, variable.first) ||
           !recipe::names_variable(written, variable.first);
  });
  return variables;
}

testing::Request test_request_for(const recipe::Cell& cell, const recipe::Variant& variant,
                                  const toolchain::Provisioner& provisioner) {
  const policy::Policy& policy = provisioner.policy();

  return {.settings = cell.test,
          .skips = read_skip_lists(cell.test.skips, provisioner.fetcher().cache, policy),
          .variant = variant,
          .python = cell.python,
          .against = cell.against,
          .indexes = cell.indexes,
          .external = audit::Options::for_cell(cell, policy).external,
          .plug_ins = cell.repair.plug_ins,
          .toolchain = [&provisioner, platform = cell.platform](const recipe::Variant& found) {
            return prepare_toolchain(found, platform, provisioner);
          }};
}

fs::path suite_in(const fs::path& tree, const recipe::Cell& cell) {
  if (cell.test.suite.empty()) return {};
  fs::path suite = sys::normal(tree / cell.test.suite);
  if (!fs::exists(suite)) cell.test.suite_as_written.refuse(fmt("the sources have no {}", cell.test.suite));
  return suite;
}

std::vector<store::TestEnvironment> environments_for(const pep::WheelName& wheel, const recipe::Cell& cell,
                                                     const store::Cache& cache) {
  std::vector<const recipe::Cell*> served;
  for (const recipe::Cell& peer : *cell.peers) {
    if (wheel.serves(peer.python)) served.push_back(&peer);
  }
  if (!std::ranges::all_of(served, &recipe::Cell::is_optional))
    std::erase_if(served, std::mem_fn(&recipe::Cell::is_optional));
  return mapped(served, [&](const recipe::Cell* peer) {
    store::TestEnvironment environment = environment_of(peer->test, cache);
    environment.python = peer->python.text();
    environment.against = releases_of(peer->against);
    return environment;
  });
}

Tested test_on_record(const testing::Request& request, const TestOccasion& occasion,
                      const toolchain::Provisioner& provisioner, sys::File& log) {
  const store::Cache& cache = provisioner.fetcher().cache;
  const fs::path& wheel = occasion.recorded_beside;
  const auto edit_manifest = [&](const ManifestEdit& edit) {
    if (!wheel.empty()) store::update_manifest(wheel, edit);
    if (occasion.record_in_index) occasion.record_in_index(edit);
  };
  for (const fs::path& file : request.settings.files()) {
    if (!sys::is_file(file)) fail("the tests need {}, which is not there", file);
  }
  Tested tested = {.run = start_of(request, occasion, cache)};
  const auto run_on_record = [&] { return occasion.record_in_index ? tested.run.published() : tested.run; };
  const auto name = pep::WheelName::try_parse(request.wheel.filename().native());
  try {
    edit_manifest([&](store::Manifest& manifest) {
      if (!manifest.is_built()) manifest.wheel = {.file = wheel.filename(), .sha256 = occasion.sha256};
      // Only the wheel's own recipe can change what it must pass. Another one's tests are another suite.
      if (occasion.cell && name && (manifest.recipe_id.empty() || manifest.recipe_id == occasion.recipe_id)) {
        manifest.recipe_id = occasion.recipe_id;
        manifest.must_pass = environments_for(*name, *occasion.cell, cache);
      }
      if (!manifest.plans(tested.run.planned)) tested.run.planned.clear();
      store::record_start(manifest.test_runs, run_on_record());
    });
  } catch (const Error& error) {
    fail_because(error.cause(), "the test was not started, because its result could not be recorded: {}",
                 error.what());
  }
  try {
    tested.result = testing::test(request, provisioner, log);
    if (tested.result.sha256 != occasion.sha256)
      fail("{} was replaced while it was being tested", request.wheel);
    // They are left out after a failure, which an error in them would take off the record.
    if (occasion.add_checks && outcome_of(tested.result) != store::TestRun::Outcome::Failed)
      occasion.add_checks(tested.result);
  } catch (const Error&) {
    // The test could not be made, which says nothing of the wheel.
    edit_manifest([&](store::Manifest& manifest) {
      std::erase_if(manifest.test_runs, [&](const store::TestRun& run) { return run.id == tested.run.id; });
    });
    throw;
  }
  add_result(tested.run, tested.result);
  const bool has_smoke_check = std::ranges::any_of(request.settings.smoke, &recipe::SmokeCheck::needs_gpu);
  tested.run.ran_on_gpu = tested.result.had_gpu && (tested.run.tests_run > 0 || has_smoke_check);
  edit_manifest(
      [&](store::Manifest& manifest) { store::record_result(manifest.test_runs, run_on_record()); });
  return tested;
}

}  // namespace wheelsmith::pipeline
