#include "audit/options.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "cli/test_options.hpp"
#include "cli/test_reports.hpp"
#include "cli/wheel_arguments.hpp"
#include "compile/sources.hpp"
#include "pipeline/delivery.hpp"
#include "pipeline/staged_release.hpp"
#include "store/manifest.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"

namespace wheelsmith::cli {
namespace {

/// A manifest comes with the wheel, so it may say what the wheel is, but not what to run.
testing::Request request_from_manifest(const fs::path& wheel, const Context& context) {
  const store::Manifest manifest = store::read_manifest(wheel);
  const store::Manifest::Cell& cell = manifest.cell;
  testing::Request request = {
      .settings = recipe::TestSettings::read(context.policy.config.toml("defaults.toml")["test"]),
      .variant = {.name = cell.variant,
                  .toolkit = cell.toolkit,
                  .targets = context.policy.gpus.parse_targets(manifest.targets())},
      .external = audit::Options::from_manifest(manifest, context.policy).external,
      .plug_ins = manifest.recipe["repair"]["plug_ins"].texts()};
  for (const auto& [package, series] : cell.against)
    request.against.push_back({.package = package, .version = series});
  // Nobody has said how long this suite takes. Each test has its own limit.
  request.settings.timeout_seconds = 0;
  if (!manifest.recipe["indexes"].fields().empty())
    context.console.say(
        fmt("warning: {} was built with the indexes of its recipe, but without -r its "
            "dependencies come from pip's own",
            wheel.filename()));
  return request;
}

bool is_shared_libraries(const fs::path& wheel) {
  const auto name = pep::WheelName::try_parse(wheel.filename().native());
  return name &&
         store::Identity::of(*name, store::read_manifest(wheel)).kind == recipe::Output::Kind::Libraries;
}

/// The result is recorded for this wheel alone, so it must be tested with the libraries that it goes out
/// with.
void require_own_libraries(const fs::path& wheel, const Paths& with) {
  const std::string own = store::read_manifest(wheel).shared_libraries();
  const auto name = pep::WheelName::try_parse(wheel.filename().native());
  if (!name || own.empty()) return;
  for (const fs::path& other : with) {
    if (is_shared_libraries(other) &&
        pep::WheelName::parse(other.filename().native()).project() == name->libraries_project() &&
        store::read_manifest(other).shared_libraries() != own)
      fail("{} does not hold the libraries that were split from {}", other, wheel.filename());
  }
}

/// Two checkouts of one commit may differ in files that git ignores, so the sources must differ too.
bool has_another_suite(const fs::path& wheel, const recipe::Cell& cell, const compile::Sources& sources,
                       const fs::path& tree) {
  const store::Provenance built = store::read_manifest(wheel).made_from;
  store::Provenance now;
  pipeline::describe_sources(now, cell, sources);
  const auto suite = built.suites.find(cell.test.suite_name());
  return suite != built.suites.end() && !now.difference_from(built).empty() &&
         suite->second != compile::fingerprint_of_suite(cell, tree);
}

class Test : public Command {
 public:
  void declare(CLI::App& parser) override {
    add_list(parser, "WHEEL", "", wheels_, "Wheels, or folders of them; with --from, NAME==VERSION");
    add_text(parser, "--from", "INDEX", index_,
             "Test a release in this static index, also with pip and uv, and record the results there");
    options_.declare(parser);
    add_text(parser, "--lock", "FILE", lock_file_,
             "With -r: take the suite from the commit that this lock names");
    add_any_text(parser, "--dismiss", "REASON", dismissal_,
                 "Run nothing, and set aside the recorded failures, or only those on --python");
    fetch_options_.declare(parser);
    reports_.declare(parser);
    add_choice(parser, "--format", {"text", "json", "junit", "markdown"}, format_, "How to print the report");
  }

  int run(const Context& context) override {
    Paths wheels = index_.empty() ? find_inputs(wheels_, Takes::Wheels, context) : Paths();
    if (dismissal_ && index_.empty()) return dismiss(wheels, *dismissal_, context);
    reports_.require_writable();
    if (!lock_file_.empty() && options_.recipe.name.empty()) fail("--lock goes with -r");
    const sys::FileLock in_use = context.cache.hold();
    const toolchain::Provisioner provisioner(fetch_options_.fetcher(context), context.policy);
    const auto lock = lock_file_.empty() ? std::nullopt : std::optional(pipeline::Lock::read(lock_file_));
    if (lock) lock->pin(provisioner);
    if (!index_.empty()) wheels = fetch_staged(lock, context);
    if (dismissal_) return dismiss(wheels, *dismissal_, context);
    std::map<Strings, std::unique_ptr<pipeline::Planner>> planners;
    report::TestResults results;
    for (const fs::path& wheel : wheels) {
      if (is_shared_libraries(wheel)) {
        context.console.say(fmt("note: {} is tested through the wheels that require it", wheel.filename()));
        continue;
      }
      const auto options =
          options_.within(store::read_manifest(wheel).recipe["repair"]["requires"].texts(), wheel, context);
      if (!options) continue;
      if (!options_.recipe.is_given()) {
        for (const testing::Request& request :
             options->for_each_release(request_from_manifest(wheel, context)))
          results.push_back(test(wheel, request, {}, provisioner, context));
        continue;
      }
      std::unique_ptr<pipeline::Planner>& planner = planners[options->recipe.selection.against];
      if (!planner) planner = planner_for(options->recipe, context, lock);
      const recipe::Output output = output_for(wheel, *planner);
      recipe_file_ = planner->recipe_file();
      const std::string recipe_id = context.cache.id_of_recipe(recipe_file_);
      for (const recipe::Cell* cell : cells_to_test(output))
        results.push_back(test(wheel, pipeline::test_request_for(*cell, output.variant, provisioner),
                               {.cell = cell, .recipe_id = recipe_id}, provisioner, context));
    }
    if (results.empty()) fail("{} leaves no wheel to test", cause_of_no_test(wheels));
    reports_.write(results, context.cache);
    context.console.print(rendered(results, context.console.style()));
    return std::ranges::all_of(results, &testing::Result::ok) ? exit_passed : exit_failed;
  }

 private:
  static std::string_view cause_of_no_test(const Paths& wheels) {
    return std::ranges::all_of(wheels, is_shared_libraries) ? "that" : "--against";
  }

  /// Here the options that name cells choose among the wheels.
  Paths fetch_staged(const std::optional<pipeline::Lock>& lock, const Context& context) {
    if (wheels_.size() != 1) fail("with --from, name one release, as NAME==VERSION");
    if (fetch_options_.offline) fail("--from installs as users do, so it does not go with --offline");
    const auto planner = planner_for(options_.recipe, context, lock);
    const policy::Gpus& gpus = context.policy.gpus;
    const std::vector<policy::Arch> archs = gpus.parse_archs(options_.recipe.selection.archs);
    staged_ =
        std::make_unique<pipeline::StagedRelease>(index_, wheels_.front(), context.cache, context.console);
    return staged_->fetch([&](const store::Identity& file, const store::Manifest& manifest) {
      if (const auto python = options_.python(); python && !file.name.serves(*python)) return false;
      if (planner) return planner->is_selected(file);
      const auto is_for = [&](const policy::Arch& arch) {
        return gpu::name_of(arch.family) == manifest.cell.family &&
               recipe::has_code_for({.targets = gpus.parse_targets(manifest.targets())}, arch, gpus);
      };
      return archs.empty() || !manifest.is_built() || std::ranges::any_of(archs, is_for);
    });
  }

  std::string rendered(const report::TestResults& results, const report::Style& style) const {
    if (format_ == "json") return to_json(report::test_json(results));
    if (format_ == "junit") return report::test_junit(results);
    return format_ == "markdown" ? report::test_markdown(results) : report::test_text(results, style);
  }

  int dismiss(const Paths& wheels, const std::string& reason, const Context& context) const {
    if (trim(reason).empty()) fail("--dismiss needs a reason, which the manifest records");
    const std::string python = options_.python().transform(&pep::Python::text).value_or("");
    std::string report;
    for (const fs::path& wheel : wheels) {
      const std::string sha256 = sys::sha256_of_file(wheel);
      if (store::unresolved(store::read_manifest(wheel).test_runs, sha256).empty()) continue;
      store::update_manifest(wheel, [&](store::Manifest& manifest) {
        for (const store::TestRun& run : store::dismiss(manifest.test_runs, sha256, python, reason))
          report += printable(fmt("{}: dismissed {}", wheel.filename(), run.failure_text())) + "\n";
      });
      if (staged_)
        staged_->record(wheel, [&](store::Manifest& manifest) {
          store::dismiss(manifest.test_runs, sha256, python, reason);
        });
    }
    context.console.print(report.empty() ? "there is no failure to dismiss\n" : report);
    return exit_passed;
  }

  /// With -r, a wheel for several Pythons is tested on each that the matrix has.
  std::vector<const recipe::Cell*> cells_to_test(const recipe::Output& output) const {
    std::vector<const recipe::Cell*> cells = output.cells;
    if (!options_.python()) return cells;
    const auto* chosen = find_by(cells, &recipe::Cell::python, options_.python());
    std::erase_if(cells, [python = (chosen ? *chosen : cells.front())->python](const recipe::Cell* cell) {
      return cell->python != python;
    });
    return cells;
  }

  testing::Result test(const fs::path& wheel, const testing::Request& own, pipeline::TestOccasion occasion,
                       const toolchain::Provisioner& provisioner, const Context& context) const {
    testing::Request request = own;
    options_.apply(request, context);
    request.with = with_shared_libraries(request.with, wheel, context);
    require_own_libraries(wheel, request.with);
    const bool takes_recipes_suite = occasion.cell && !request.settings.suite.empty();
    const bool has_suite = takes_recipes_suite || options_.gives_a_suite() ||
                           !request.settings.driver.empty() || !request.settings.packages.empty();
    if (!has_suite && (request.recheck || request.shard.count > 1 || !request.skips.empty()))
      fail("skip lists, --recheck and --shard need a suite; give one with --tests, --pyargs or -r");

    // The same test always gets the same folder, so that what failed runs leave behind cannot pile up.
    const fs::path folder = context.cache.place(
        "work/test-" +
        sys::fingerprint({sys::normal(wheel), request.python.transform(&pep::Python::text).value_or(""),
                          recipe::id_part(request.against),
                          fmt("{}/{}", request.shard.number, request.shard.count)}));
    const sys::FileLock lock(folder / "lock");
    sys::File log = sys::File::open_to_append(folder / "test.log");
    log.clear();
    context.console.say(fmt("testing {}; the log is {}", wheel.filename(), log.path()));
    if (takes_recipes_suite) {
      const pipeline::Request as_for_a_build = {
          .recipe_file = recipe_file_, .output_folder = "wheelhouse", .not_sources = {wheel, lock_file_}};
      compile::Snapshots snapshots(context.cache, paths_to_avoid(as_for_a_build, provisioner));
      const compile::Sources sources(*occasion.cell, provisioner, snapshots);
      sources.lay_out(folder / "source", log);
      if (has_another_suite(wheel, *occasion.cell, sources, folder / "source")) {
        occasion.leniencies.emplace_back("with the suite of other sources");
        context.console.say(
            fmt("warning: {} is not as it was in the sources of this wheel, so a pass will not count for "
                "`publish`; test with those sources, or run `wheelsmith build` again",
                request.settings.suite));
      }
      request.suite = pipeline::suite_in(folder / "source", *occasion.cell);
    }
    request.wheel = wheel;
    request.built_with = store::read_manifest(wheel).made_from.build_packages;
    request.folder = folder / "room";
    occasion.sha256 = sys::sha256_of_file(wheel);
    if (!request.recheck) occasion.recorded_beside = wheel;
    options_.describe(own, request, occasion);
    if (staged_) staged_->prepare(request, occasion, provisioner, log);
    const testing::Result result = pipeline::test_on_record(request, occasion, provisioner, log).result;
    sys::remove_tree(folder / "source");
    if (!result.ok()) return result;
    sys::remove_tree(request.folder);
    if (request.recheck || request.shard.count > 1) return result;
    for (const store::TestRun& failure : store::read_manifest(wheel).open_failures(occasion.sha256))
      context.console.say("warning: an earlier failure is unresolved: " + failure.failure_text());
    return result;
  }

  Strings wheels_;
  std::string index_;
  std::unique_ptr<pipeline::StagedRelease> staged_;
  std::string lock_file_;
  fs::path recipe_file_;
  std::optional<std::string> dismissal_;
  TestOptions options_;
  FetchOptions fetch_options_;
  TestReports reports_;
  std::string format_ = "text";
};

const Registration<Test> test_command(
    {.name = "test",
     .summary = "Install a wheel into a clean environment, import it, and run its tests",
     .example = "wheelsmith test wheelhouse/*.whl --tests tests --skips skips.toml --junit results.xml"});

}  // namespace
}  // namespace wheelsmith::cli
