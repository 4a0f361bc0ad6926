#include "pipeline/test_stage.hpp"

#include "audit/options.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "sys/folder.hpp"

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

Value with_shard(const Value& earlier, const testing::Result& result) {
  const std::string_view count = split_once(result.shard, "/").second;
  Value shards = Value::table({});
  for (const auto& [name, shard] : earlier["shards"].fields()) {
    if (split_once(name, "/").second == count) shards.set(name, shard);
  }
  Value whole = brief(result);
  shards.set(result.shard, whole);

  std::map<std::string, std::int64_t> counts;
  std::map<std::string, Strings> lists;
  bool ok = std::to_string(shards.fields().size()) == count;
  for (const auto& [name, shard] : shards.fields()) {
    ok = ok && shard["ok"].flag();
    for (const auto& [outcome, number] : shard["counts"].fields()) counts[outcome] += number.integer();
    for (const char* key : {"failed", "flaky", "problems"}) append(lists[key], shard[key].texts());
  }
  // The budget is the whole suite's, and not each shard's.
  whole.set("ok", ok && counts["failed"] <= result.max_failures &&
                      counts["passed"] + counts["flaky"] + counts["failed"] > 0);
  whole.set("suite", fmt("{} of {} shards", shards.fields().size(), count));
  whole.set("counts",
            Value::table(mapped(counts, [](const auto& entry) { return Field{entry.first, entry.second}; })));
  for (const auto& [key, items] : lists) whole.set(key, items);
  whole.erase("shard");
  whole.set("shards", shards);
  return whole;
}

}  // namespace

recipe::Skips read_skip_lists(const Paths& files, const store::Cache& cache, const policy::Policy& policy) {
  recipe::Skips skips;
  for (const fs::path& file : files)
    append(skips, recipe::parse_skip_list(cache.read(file), file, policy.gpus));
  return skips;
}

testing::Request test_request_for(const recipe::Cell& cell, const toolchain::Provisioner& provisioner) {
  const policy::Policy& policy = provisioner.policy();

  return {.settings = cell.test,
          .skips = read_skip_lists(cell.test.skips, provisioner.fetcher().cache, policy),
          .variant = cell.variant,
          .python = cell.python,
          .external = audit::Options::for_cell(cell, policy).external,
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

Value with_test_result(Value tests, const testing::Result& result) {
  // A quick look at the import must not clear a wheel that failed its suite or smoke checks.
  const Value& earlier = tests[result.sha256];
  const bool had_suite = std::ranges::any_of(earlier["counts"].fields(),
                                             [](const Field& count) { return count.value.integer() > 0; }) ||
                         !earlier["problems"].items().empty();
  if (result.ok() && !result.has_suite &&
      (had_suite || earlier["checks"].items().size() > result.checks.size()))
    return tests;
  // Nor may a run without the mock GPU clear a failure on it.
  const auto failed_on_mock = [](const Value& json) {
    const testing::Case check = testing::Case::from_json(json);
    return check.is_on_mock_gpu() && check.outcome == testing::Outcome::Failed;
  };
  if (result.ok() && std::ranges::any_of(earlier["checks"].items(), failed_on_mock) &&
      std::ranges::none_of(result.checks, &testing::Case::is_on_mock_gpu))
    return tests;
  tests.set(result.sha256, result.shard.empty() ? brief(result) : with_shard(tests[result.sha256], result));
  return tests;
}

}  // namespace wheelsmith::pipeline
