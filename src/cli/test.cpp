#include "audit/options.hpp"
#include "base/about.hpp"
#include "base/error.hpp"
#include "cli/test_options.hpp"
#include "cli/test_reports.hpp"
#include "cli/wheel_arguments.hpp"
#include "compile/sources.hpp"
#include "pipeline/test_stage.hpp"
#include "store/manifest.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::cli {
namespace {

/// A manifest comes with the wheel, so it may say what the wheel is, but not what to run.
testing::Request request_from_manifest(const fs::path& wheel, const Context& context) {
  const Value manifest = store::read_manifest(wheel);
  const Value& cell = manifest["cell"];
  testing::Request request = {
      .settings = recipe::TestSettings::read(context.policy.config.toml("defaults.toml")["test"]),
      .variant = {.name = cell["variant"].text(),
                  .toolkit = cell["toolkit"].text(),
                  .targets = context.policy.gpus.parse_targets(cell["targets"].texts())},
      .external = audit::Options::from_manifest(manifest, context.policy).external};
  request.settings.timeout_seconds =
      0;  // Nobody has said how long this suite takes. Each test has its own limit.
  return request;
}

/// Several shards of one wheel may end at the same moment.
void record(const fs::path& wheel, const testing::Result& result, const Context& context) {
  try {
    const sys::FileLock lock(context.cache.root() / "locks" / result.sha256);
    Value manifest = store::read_manifest(wheel);
    if (manifest.is_null())
      manifest = Value::table({{"wheelsmith", tool_version()},
                               {"wheel", Value::table({{"file", result.wheel}, {"sha256", result.sha256}})}});
    manifest.erase("schema");
    manifest.set("tests", pipeline::with_test_result(manifest["tests"], result));
    store::write_manifest(wheel, manifest.fields());
  } catch (const Error& error) {
    context.console.say(fmt("warning: the result is not in the manifest: {}", error.what()));
  }
}

class Test : public Command {
 public:
  About about() const override {
    return {
        .name = "test",
        .summary = "Install a wheel into a clean environment, import it, and run its tests",
        .example = "wheelsmith test wheelhouse/*.whl --tests tests --skips skips.toml --junit results.xml"};
  }

  void declare(Options& options) override {
    options.list("WHEEL", "", wheels_, "Wheels, or folders of them");
    options_.declare(options);
    options.text("--lock", "FILE", lock_file_,
                 "With -r: take the suite from the commit that this lock names");
    fetch_options_.declare(options);
    reports_.declare(options);
    options.choice("--format", {"text", "json", "junit", "markdown"}, format_, "How to print the report");
  }

  int run(const Context& context) override {
    const Paths wheels = find_wheels(wheels_);
    reports_.require_writable();
    if (!lock_file_.empty() && options_.recipe.name.empty()) fail("--lock goes with -r");
    const sys::FileLock in_use = context.cache.hold();
    const toolchain::Provisioner provisioner(fetch_options_.fetcher(context), context.policy);
    report::TestResults results;
    for (const fs::path& wheel : wheels) results.push_back(test(wheel, provisioner, context));
    reports_.write(results);
    if (format_ == "text") context.console.print(report::test_text(results, context.console.style()));
    if (format_ == "json") context.console.print(to_json(report::test_json(results)));
    if (format_ == "junit") context.console.print(report::test_junit(results));
    if (format_ == "markdown") context.console.print(report::test_markdown(results));
    return std::ranges::all_of(results, &testing::Result::ok) ? exit_passed : exit_failed;
  }

 private:
  testing::Result test(const fs::path& wheel, const toolchain::Provisioner& provisioner,
                       const Context& context) const {
    std::optional<recipe::Cell> cell;
    if (!options_.recipe.name.empty()) {
      const auto lock = lock_file_.empty() ? std::nullopt : std::optional(pipeline::Lock::read(lock_file_));
      if (lock) lock->pin(provisioner);
      cell = cell_for_wheel(wheel, options_.recipe, context, lock ? &*lock : nullptr);
    }
    testing::Request request =
        cell ? pipeline::test_request_for(*cell, provisioner) : request_from_manifest(wheel, context);
    options_.apply(request, context);
    const bool takes_recipes_suite = cell && !request.settings.suite.empty();
    const bool has_suite = takes_recipes_suite || options_.gives_a_suite() ||
                           !request.settings.driver.empty() || !request.settings.packages.empty();
    if (!has_suite && (request.recheck || request.shard.count > 1 || !request.skips.empty()))
      fail("skip lists, --recheck and --shard need a suite; give one with --tests, --pyargs or -r");

    // The same test always gets the same folder, so that what failed runs leave behind cannot pile up.
    const fs::path folder =
        context.cache.root() / "work" /
        ("test-" +
         sys::fingerprint({sys::normal(wheel), fmt("{}/{}", request.shard.index, request.shard.count)}));
    const sys::FileLock lock(folder / "lock");
    sys::File log = sys::File::open_to_append(folder / "test.log");
    log.clear();
    context.console.say(fmt("testing {}; the log is {}", wheel.filename(), log.path()));
    if (takes_recipes_suite) {
      compile::Snapshots snapshots(context.cache, {wheel});
      compile::Sources(*cell, provisioner, snapshots).lay_out(folder / "source", log);
      request.suite = pipeline::suite_in(folder / "source", *cell);
    }
    request.wheel = wheel;
    request.folder = folder / "room";
    testing::Result result = testing::test(request, provisioner, log);
    sys::remove_tree(folder / "source");
    if (result.ok()) sys::remove_tree(request.folder);
    if (!request.recheck) record(wheel, result, context);
    return result;
  }

  Strings wheels_;
  std::string lock_file_;
  TestOptions options_;
  FetchOptions fetch_options_;
  TestReports reports_;
  std::string format_ = "text";
};

}  // namespace

std::unique_ptr<Command> test_command() { return std::make_unique<Test>(); }

}  // namespace wheelsmith::cli
