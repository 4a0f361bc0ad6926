#include "pipeline/test_stage.hpp"

#include <chrono>

#include "audit/options.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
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

store::TestRun::Suite suite_of(const testing::Request& request) {
  const recipe::TestSettings& settings = request.settings;
  const auto anywhere = [](const std::string& name) {
    return store::TestRun::Suite{.name = name, .location = sys::fingerprint({name})};
  };
  if (!settings.suite.empty()) return anywhere(settings.suite.lexically_normal());
  if (!request.suite.empty()) {
    const fs::path place = fs::weakly_canonical(request.suite);
    return {.name = sys::is_inside(place, ".") ? fs::relative(place) : place.filename(),
            .location = sys::fingerprint({place})};
  }
  if (!settings.packages.empty()) return anywhere("--pyargs " + join(settings.packages, ","));
  return settings.driver.empty() ? store::TestRun::Suite() : anywhere("of the recipe's driver");
}

}  // namespace

recipe::Skips read_skip_lists(const Paths& files, const store::Cache& cache, const policy::Policy& policy) {
  recipe::Skips skips;
  for (const fs::path& file : files)
    append(skips, recipe::parse_skip_list(cache.read(file), file, policy.gpus));
  return skips;
}

Strings libraries_of_the_host(Strings external, const Strings& from_dependencies) {
  std::erase_if(external, [&](const std::string& glob) { return contains(from_dependencies, glob); });
  return external;
}

testing::Request test_request_for(const recipe::Cell& cell, const toolchain::Provisioner& provisioner) {
  const policy::Policy& policy = provisioner.policy();

  return {.settings = cell.test,
          .skips = read_skip_lists(cell.test.skips, provisioner.fetcher().cache, policy),
          .variant = cell.variant,
          .python = cell.python,
          .against = cell.against,
          .indexes = cell.indexes,
          .external = libraries_of_the_host(audit::Options::for_cell(cell, policy).external,
                                            cell.repair.from_dependencies),
          .toolchain = [&provisioner, platform = cell.platform](const recipe::Variant& variant) {
            return prepare_toolchain(variant, platform, provisioner);
          }};
}

fs::path suite_in(const fs::path& tree, const recipe::Cell& cell) {
  if (cell.test.suite.empty()) return {};
  fs::path suite = sys::normal(tree / cell.test.suite);
  if (!fs::exists(suite)) cell.test.suite_as_written.refuse(fmt("the sources have no {}", cell.test.suite));
  return suite;
}

store::TestRun test_run_of(const testing::Request& request, const testing::Result& result) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const Value report = brief(result);
  store::TestRun run = {.id = sys::fingerprint({std::to_string(now.count()), to_json(report)}),
                        .time = std::chrono::duration_cast<std::chrono::microseconds>(now).count(),
                        .sha256 = result.sha256,
                        .suite = suite_of(request),
                        .report = report};
  for (const testing::Outcome outcome : {testing::Outcome::Passed, testing::Outcome::Flaky})
    append(run.passed_tests, mapped(result.tests_that(outcome), &testing::Case::id));
  return run;
}

std::string failure_text(const store::TestRun& run) {
  return fmt("{} ({})", abridged(run.failures(), 3), run.where());
}

}  // namespace wheelsmith::pipeline
