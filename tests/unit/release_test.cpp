#include <doctest/doctest.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "pipeline/gate.hpp"

namespace wheelsmith {
namespace {

using store::TestHistory;
using store::TestRun;

/// A run on Python 3.12 without a GPU, but for what `changes` sets in its report.
TestRun run_of(const std::string& suite, bool ok, const std::string& changes = "{}") {
  static std::int64_t count = 0;
  Value report = Value::table({{"ok", ok},
                               {"python", "3.12"},
                               {"suite", Value::or_null(suite)},
                               {"counts", Value::table({{"passed", 1}})}});
  if (!ok && !suite.empty()) report.set("failed", Strings{"test_a"});
  const Value more = parse_json(changes, "changes");
  for (const auto& [key, value] : more.fields()) report.set(key, value);
  ++count;
  return {.id = std::to_string(count),
          .time = count,
          .sha256 = "aa",
          .suite = {.name = suite, .location = suite},
          .report = report};
}

size_t failures_after(const std::vector<TestRun>& runs) {
  TestHistory history;
  for (const TestRun& run : runs) history.add(run);
  return TestHistory::read(history.runs_json(), history.summaries_json()).failures("aa").size();
}

pipeline::GateWheel wheel_of(const std::string& file, const std::string& manifest = "{}") {
  return {.file = file,
          .name = pep::WheelName::parse(file),
          .sha256 = "aa",
          .manifest = store::Manifest::parse(manifest, "manifest")};
}

std::string refusals(const std::vector<pipeline::GateWheel>& wheels, const pipeline::GateRules& rules = {}) {
  static const policy::Policy policy;
  return join(pipeline::judge(wheels, {}, rules, policy.platforms).refusals, "\n");
}

}  // namespace

TEST_CASE("a failure is cleared only by the same suite in the same environment") {
  const TestRun failure = run_of("gpu", false);
  CHECK(failures_after({failure, run_of("gpu", true)}) == 0);
  CHECK(failures_after({failure, run_of("cpu", true)}) == 1);
  CHECK(failures_after({failure, run_of("", true)}) == 1);
  for (const char* elsewhere : {R"({"python": "3.13"})", R"({"had_gpu": true})", R"({"emulator": "qemu"})"})
    CHECK(failures_after({failure, run_of("gpu", true, elsewhere)}) == 1);
  const char* on_one = R"({"had_gpu": true, "system": {"GPU": "one"}})";
  const char* on_another = R"({"had_gpu": true, "system": {"GPU": "another"}})";
  CHECK(failures_after({run_of("gpu", false, on_one), run_of("gpu", true, on_another)}) == 1);
}

TEST_CASE("a suite of the same name in another place must pass the tests that failed") {
  TestRun elsewhere = run_of("tests", true);
  elsewhere.suite.location = "another checkout";
  CHECK(failures_after({run_of("tests", false), elsewhere}) == 1);
  elsewhere.passed_tests = {"test_a"};
  CHECK(failures_after({run_of("tests", false), elsewhere}) == 0);
}

TEST_CASE("a failed check stands until that check passes") {
  const auto with = [](const std::string& id, const std::string& outcome) {
    return run_of("", outcome != "failed",
                  R"({"checks": [{"id": ")" + id + R"(", "outcome": ")" + outcome + R"("}]})");
  };
  CHECK(failures_after({with("mock GPU", "failed"), with("mock GPU", "not_run")}) == 1);
  CHECK(failures_after({with("mock GPU", "failed"), with("install", "failed"), with("install", "passed")}) ==
        1);
  CHECK(failures_after({with("mock GPU", "failed"), with("mock GPU", "passed")}) == 0);
}

TEST_CASE("a missing GPU is made up for on a machine that has one") {
  const TestRun lacking =
      run_of("gpu", false, R"({"failed": [], "lacks_required_gpu": true, "problems": ["none"]})");
  CHECK(failures_after({lacking}) == 1);
  CHECK(failures_after({lacking, run_of("gpu", true, R"({"had_gpu": true})")}) == 0);
}

TEST_CASE("shards pass together, and then stand for the whole suite") {
  const auto shard = [](const std::string& which, bool ok) {
    return run_of("gpu", ok, R"({"shard": ")" + which + R"("})");
  };
  CHECK(failures_after({shard("1/2", true)}) == 1);
  CHECK(failures_after({shard("1/2", false), shard("2/2", true)}) == 1);
  CHECK(failures_after({shard("1/2", false), shard("2/2", true), shard("1/2", true)}) == 0);
  CHECK(failures_after({shard("1/2", false), run_of("gpu", true)}) == 0);
  CHECK(failures_after({run_of("gpu", false), shard("1/3", false), shard("1/2", true), shard("2/2", true)}) ==
        0);
}

TEST_CASE("an old pass does not clear a later failure, and a slow clock does not hide one") {
  const TestRun pass = run_of("gpu", true);
  TestRun failure = run_of("gpu", false);
  failure.time = 0;
  TestHistory history;
  history.add(pass);
  history.add(failure);
  history.merge({pass});
  CHECK(history.failures("aa").size() == 1);
  CHECK(history.dismiss("aa", "3.12", "known").size() == 1);
  history.merge({failure});
  CHECK(history.failures("aa").empty());
}

TEST_CASE("a failure that an older release wrote over the summary counts") {
  TestHistory history;
  history.add(run_of("gpu", true));
  CHECK(TestHistory::read(history.runs_json(), parse_json(R"({"aa": {"ok": false}})", "tests"))
            .failures("aa")
            .size() == 1);
}

TEST_CASE("a wheel fills a cell only for Linux with glibc") {
  const pipeline::GateRules rules = {
      .cells = {{.id = "x-cp312", .variant = {.machine = "x86_64"}, .python = {.minor = 12}}}};
  for (const std::string tag : {"manylinux_2_28_x86_64", "any"})
    CHECK(refusals({wheel_of("a-1-py3-none-" + tag + ".whl")}, rules).empty());
  for (const std::string tag : {"macosx_11_0_x86_64", "musllinux_1_2_x86_64", "manylinux_2_28_aarch64"})
    CHECK(refusals({wheel_of("a-1-py3-none-" + tag + ".whl")}, rules).contains("x-cp312"));
}

TEST_CASE("only wheels of one version must share their sources") {
  const auto from = [](const std::string& version, const std::string& commit) {
    return wheel_of("a-" + version + "-py3-none-any.whl",
                    R"({"made_from": {"sources": [{"commit": ")" + commit + R"("}]}})");
  };
  CHECK(refusals({from("1+a", "c1"), from("1+b", "c2")}).contains("different states"));
  CHECK(refusals({from("1+a", "c1"), from("1+b", "c1"), from("2+a", "c2")}).empty());
}

}  // namespace wheelsmith
