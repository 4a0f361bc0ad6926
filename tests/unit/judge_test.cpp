#include <doctest/doctest.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "pipeline/gate.hpp"
#include "release_fixtures.hpp"

namespace wheelsmith::pipeline::judge_test {
namespace {

using fixtures::failure;
using fixtures::pass;
using store::Manifest;
using store::TestRun;

/// Returns a wheel that was built from the commit "c1", and has passed its recipe's suite.
GateFile sound(const std::string& version = "1.0+a", const std::string& tag = "cp312-cp312-any") {
  const std::string file = fmt("frame-{}-{}.whl", version, tag);
  Manifest manifest = {.wheel = {.file = file, .sha256 = "aa"},
                       .cell = {.variant = pep::WheelName::parse(file).local().channel(), .python = "3.12"},
                       .must_pass = {{.python = "3.12", .suite = "tests"}},
                       .made_from = {.sources = {{.commit = "c1"}}, .steps = {{"{}", "r1"}}},
                       .test_runs = {pass("tests")}};
  manifest.test_runs.front().planned = manifest.must_pass.front().fingerprint();
  return {.file = file,
          .identity = store::Identity::of(pep::WheelName::parse(file), manifest),
          .sha256 = "aa",
          .channel = pep::WheelName::parse(file).local().channel(),
          .manifest = manifest};
}

GateFile& listed(GateFacts& facts, const std::string& version) {
  GateFile& file = facts.listed.emplace_back(sound(version));
  file.sha256 = "bb";
  file.channel = file.identity.channel;
  return file;
}

Manifest& manifest(GateFacts& facts) { return facts.files.back().manifest; }
TestRun& last_run(GateFacts& facts) { return manifest(facts).test_runs.back(); }

void add_own_run(GateFacts& facts, TestRun::Outcome outcome) {
  manifest(facts).test_runs.push_back(fixtures::run_of("tests", outcome));
  last_run(facts).planned = manifest(facts).must_pass.front().fingerprint();
}

void plan_variants_a_and_b(GateFacts& facts) {
  static const std::vector<recipe::Cell> cells = fixtures::cells_of(
      "matrix.python = ['3.12']\n"
      "variant = [{ name = 'a', local_version = 'a' }, { name = 'b', local_version = 'b' }]");
  facts.planned = recipe::outputs_of(cells, fixtures::shipped().gpus);
  for (auto* group : {&facts.files, &facts.listed}) {
    for (GateFile& file : *group)
      file.output = store::identify(file.identity, cells, fixtures::shipped().gpus);
  }
}

/// Splits the first wheel, and adds its shared libraries.
void split(GateFacts& facts) {
  const auto step = std::make_shared<const store::Derivation>(store::Derivation{.shared_libraries = "L"});
  manifest(facts).parent = step;
  facts.files.back().requirements = {"frame-libs==1.0+a"};
  const std::string file = "frame_libs-1.0+a-py3-none-manylinux_2_28_x86_64.whl";
  const Manifest libraries = {.parent = step};
  facts.files.push_back({.file = file,
                         .identity = store::Identity::of(pep::WheelName::parse(file), libraries),
                         .sha256 = "ll",
                         .channel = "a",
                         .manifest = libraries});
}

/// Gives the release a wheel for each tag, which must pass on Python 3.13 but has passed only on its own.
void on_stable_abi(GateFacts& facts, const Strings& tags) {
  facts.files.clear();
  for (const std::string& tag : tags) {
    facts.files.push_back(sound("1.0+a", tag + "-abi3-manylinux_2_28_x86_64"));
    manifest(facts).must_pass.front().python = "3.13";
    last_run(facts).environment.python = "3." + tag.substr(3);
  }
}

/// Makes the first wheel follow one of version 0.9 with that tag and GPU code.
void follow(GateFacts& facts, const std::string& tag, const std::string& gpu_code = "") {
  const policy::Platforms& platforms = fixtures::shipped().platforms;
  facts.files.front().profile = compare::Profile::of_file_name(facts.files.front().file, platforms);
  compare::Profile old = compare::Profile::of_file_name(fmt("frame-0.9+a-{}.whl", tag), platforms);
  old.gpu_code = compare::gpu_code_in(Value::table({{"frame/_C", gpu_code}}));
  facts.upgrades.push_back({.older = {old}, .newer = {0}});
}

struct Row {
  std::string scenario;
  std::string refusals;  ///< The names of their kinds.
  void (*edit)(GateFacts&);
};

std::string refusals_of(const GateFacts& facts) {
  return join(mapped(judge(facts, fixtures::shipped()).refusals,
                     [](const Refusal& refusal) { return std::string(name_of(refusal.kind)); }),
              " ");
}

/// Each row edits the facts of one sound wheel.
void check_rows(const std::vector<Row>& rows, const Strings& allowed = {}) {
  for (const Row& row : rows) {
    CAPTURE(row.scenario);
    GateFacts facts = {.files = {sound("1.0+a", "cp312-cp312-manylinux_2_28_x86_64")}, .allowed = allowed};
    row.edit(facts);
    CHECK(refusals_of(facts) == row.refusals);
  }
}

}  // namespace

// clang-format off
TEST_CASE("a wheel needs a pass of its recipe's own tests") {
  check_rows({
      {"sound", "", [](GateFacts&) {}},
      {"never tested", "untested", [](GateFacts& it) { manifest(it).test_runs.clear(); }},
      {"other bytes passed", "untested", [](GateFacts& it) { last_run(it).sha256 = "bb"; }},
      {"another suite", "untested", [](GateFacts& it) { last_run(it).environment.suite = "quick"; }},
      {"a suite of that name elsewhere", "untested", [](GateFacts& it) { last_run(it).environment.suite_location = "x"; }},
      {"a larger budget", "untested", [](GateFacts& it) { last_run(it).environment.max_failures = 1; }},
      {"an added variable", "untested", [](GateFacts& it) { last_run(it).environment.changes = {"--env A=1"}; }},
      {"one shard of two", "untested", [](GateFacts& it) { last_run(it).shards = 2; }},
      {"new checks in the recipe", "untested", [](GateFacts& it) { manifest(it).must_pass[0].checks = "new"; }},
      {"a second Python", "untested", [](GateFacts& it) { manifest(it).must_pass.push_back({.python = "3.13"}); }},
      {"a Python that a stable ABI serves", "untested", [](GateFacts& it) { on_stable_abi(it, {"cp312"}); }},
      {"a Python with a wheel of its own", "", [](GateFacts& it) { on_stable_abi(it, {"cp312", "cp313"}); }},
      {"a release of torch", "untested", [](GateFacts& it) { manifest(it).must_pass[0].against["torch"] = "2.12"; }},
      {"a smaller budget", "", [](GateFacts& it) { manifest(it).must_pass[0].max_failures = 3; }},
      {"no recipe, and any pass", "", [](GateFacts& it) { manifest(it) = {.test_runs = {pass()}}; }},
      {"no manifest", "untested", [](GateFacts& it) { manifest(it) = {}; }},
      {"a test awaits a GPU", "no_gpu", [](GateFacts& it) { last_run(it).awaiting_gpu = 1; }},
      {"the recipe needs a GPU", "no_gpu", [](GateFacts& it) { manifest(it).must_pass[0].needs_gpu = true; }},
      {"and it had one", "", [](GateFacts& it) {
         manifest(it).must_pass[0].needs_gpu = true;
         last_run(it).gpu = "H100";
       }},
      {"the recipe has no GPU runner", "", [](GateFacts& it) {
         last_run(it).awaiting_gpu = 1;
         manifest(it).recipe = parse_json(R"({"publish": {"allow_no_gpu": true}})", "recipe");
       }},
      {"a later failure", "failed", [](GateFacts& it) { add_own_run(it, TestRun::Outcome::Failed); }},
      {"a later run was killed", "unfinished", [](GateFacts& it) { add_own_run(it, TestRun::Outcome::Unfinished); }},
      {"another suite failed", "failed", [](GateFacts& it) { manifest(it).test_runs.push_back(failure("gpu")); }},
      {"a dismissed failure", "", [](GateFacts& it) {
         add_own_run(it, TestRun::Outcome::Failed);
         last_run(it).dismissed = "a broken machine";
       }},
      {"a failure of checks that have changed", "", [](GateFacts& it) {
         add_own_run(it, TestRun::Outcome::Failed);
         last_run(it).planned = "old";
       }},
      {"a failure, and then only a larger budget", "untested", [](GateFacts& it) {
         add_own_run(it, TestRun::Outcome::Failed);
         manifest(it).must_pass[0].max_failures = 1;
       }},
      {"libraries whose user has passed", "", split},
      {"libraries alone", "untested", [](GateFacts& it) {
         split(it);
         it.files.erase(it.files.begin());
       }}});
}

TEST_CASE("the options lift the need for a pass, and no failure") {
  const Row failed = {"failed", "failed", [](GateFacts& it) { add_own_run(it, TestRun::Outcome::Failed); }};
  const Row killed = {"killed", "unfinished", [](GateFacts& it) { add_own_run(it, TestRun::Outcome::Unfinished); }};
  const Row awaits_gpu = {"a test awaits a GPU", "", [](GateFacts& it) { last_run(it).awaiting_gpu = 1; }};
  const auto untested = [](GateFacts& it) { manifest(it).test_runs.clear(); };
  check_rows({failed, killed, awaits_gpu, {"untested", "untested", untested}}, {"--allow-no-gpu"});
  check_rows({failed, killed, awaits_gpu, {"untested", "", untested}}, {"--allow-untested"});
}

TEST_CASE("a release serves whom the one before it served") {
  const Row gpu = {"a GPU is gone", "dropped", [](GateFacts& it) { follow(it, "cp312-cp312-manylinux_2_28_x86_64", "sm_90"); }};
  const Row python = {"a Python is gone", "dropped", [](GateFacts& it) { follow(it, "cp311-cp311-manylinux_2_28_x86_64"); }};
  check_rows({gpu, python,
      {"nothing is gone", "", [](GateFacts& it) { follow(it, "cp312-cp312-manylinux_2_28_x86_64"); }},
      {"another machine publishes later", "", [](GateFacts& it) { follow(it, "cp312-cp312-manylinux_2_28_aarch64", "sm_90"); }},
      {"the recipe still has the Python", "incomplete", [](GateFacts& it) {
         follow(it, "cp311-cp311-manylinux_2_28_x86_64");
         manifest(it).recipe_pythons = {"3.11", "3.12"};
       }},
      {"the old wheel is unreadable", "dropped", [](GateFacts& it) { it.upgrades = {{.newer = {0}, .problem = "HTTP 404"}}; }}});
  check_rows({gpu, {python.scenario, "", python.edit},
      {"the recipe has lost the Python", "dropped", [](GateFacts& it) {
         follow(it, "cp311-cp311-manylinux_2_28_x86_64");
         manifest(it).recipe_pythons = {"3.12"};
       }}}, {"--allow-partial"});
  check_rows({{gpu.scenario, "", gpu.edit}, {python.scenario, "", python.edit}}, {"--allow-dropped"});
}

TEST_CASE("a release is whole, current and of one state") {
  check_rows({
      {"both variants", "", [](GateFacts& it) {
         it.files.push_back(sound("1.0+b"));
         plan_variants_a_and_b(it);
       }},
      {"one is at the destination", "", [](GateFacts& it) {
         listed(it, "1.0+b");
         plan_variants_a_and_b(it);
       }},
      {"one is missing", "incomplete", plan_variants_a_and_b},
      {"a stray wheel", "unplanned", [](GateFacts& it) {
         append(it.files, std::vector{sound("1.0+b"), sound("1.0+cu130")});
         plan_variants_a_and_b(it);
       }},
      {"a Python is missing", "incomplete", [](GateFacts& it) { manifest(it).recipe_pythons = {"3.12", "3.13"}; }},
      {"a later build began", "outdated", [](GateFacts& it) { manifest(it).standing = Manifest::Standing::Rebuilding; }},
      {"a later build ended", "outdated", [](GateFacts& it) { manifest(it).standing = Manifest::Standing::Replaced; }},
      {"an edited tree", "mixed_sources", [](GateFacts& it) { manifest(it).made_from.edited_in_a_shell = true; }},
      {"another's manifest", "mixed_sources", [](GateFacts& it) { manifest(it).wheel.sha256 = "bb"; }},
      {"two commits", "mixed_sources", [](GateFacts& it) {
         it.files.push_back(sound("1.0+b"));
         manifest(it).made_from.sources[0].commit = "c2";
       }},
      {"two commits of two versions", "", [](GateFacts& it) {
         it.files.push_back(sound("2.0+a"));
         manifest(it).made_from.sources[0].commit = "c2";
       }},
      {"the steps were edited", "mixed_sources", [](GateFacts& it) {
         listed(it, "1.0+b").manifest.made_from.steps[0].fingerprint = "edited";
       }},
      {"one variant was mended", "", [](GateFacts& it) {
         listed(it, "1.0+b").manifest.made_from.steps.push_back({R"({"variant": "b"})", "r2"});
       }},
      {"an override for both was added", "mixed_sources", [](GateFacts& it) {
         listed(it, "1.0+b");
         manifest(it).made_from.steps.push_back({R"({"python": ">=3.12"})", "r2"});
       }},
      {"an override for both was removed", "mixed_sources", [](GateFacts& it) {
         listed(it, "1.0+b").manifest.made_from.steps.push_back({R"({"family": "cpu"})", "r2"});
       }},
      {"an override was narrowed to the other variant", "", [](GateFacts& it) {
         listed(it, "1.0+b").manifest.made_from.steps.push_back({R"({"family": "cpu"})", "r2"});
         manifest(it).made_from.steps.push_back({R"({"variant": "b"})", "r2"});
       }},
      {"as large as the destination allows", "", [](GateFacts& it) { it.largest_file = it.files[0].size = 9; }},
      {"larger", "too_large", [](GateFacts& it) { it.largest_file = it.files[0].size++; }},
      {"the stand-in", "stand_in", [](GateFacts& it) { manifest(it).stand_in_rocm = true; }},
      {"an old runtime", "stand_in", [](GateFacts& it) {
         it.audit.waived.push_back({.finding = {.check = "gpu/runtime-too-old"}});
       }},
      {"a failed audit", "audit", [](GateFacts& it) { it.audit.wheels.push_back({.ok = false}); }},
      {"an LFS pointer", "contents", [](GateFacts& it) { it.audit.findings.push_back({.stops_a_release = true}); }},
      {"rocm10.1 sorts below rocm7.15", "passed_over", [](GateFacts& it) {
         it.files = {sound("1.0+rocm10.1")};
         it.files[0].channel = listed(it, "1.0+rocm7.15").channel = "rocm";
       }},
      {"but not in a channel of its own", "", [](GateFacts& it) {
         it.files = {sound("1.0+rocm10.1")};
         listed(it, "1.0+rocm7.15");
       }},
      {"a fix for an older version", "", [](GateFacts& it) { listed(it, "2.0+a"); }},
      {"the libraries are missing", "libraries", [](GateFacts& it) {
         split(it);
         it.files.pop_back();
       }},
      {"its name is taken", "conflict", [](GateFacts& it) { it.files[0].conflict = "other bytes"; }}});
}
// clang-format on

TEST_CASE("a refusal for different sources names the files that differ") {
  GateFacts facts = {.files = {sound("1.0+a"), sound("1.0+b")}};
  for (GateFile& file : facts.files)
    file.manifest.made_from.sources = {{.commit = "c1", .folder_fingerprint = file.file}};
  manifest(facts).made_from.sources[0].uncommitted["a.log"] = "1234";
  CHECK(judge(facts, fixtures::shipped()).refusals.at(0).message.contains("(a.log)"));
}

}  // namespace wheelsmith::pipeline::judge_test
