#include <CLI/CLI.hpp>

#include "audit/audit.hpp"

#include "audit/environments.hpp"
#include "audit/waivers.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "cli/command.hpp"
#include "cli/wheel_arguments.hpp"
#include "pep/version_file.hpp"
#include "pipeline/release.hpp"
#include "report/audit_report.hpp"
#include "store/manifest.hpp"
#include "sys/process.hpp"

namespace wheelsmith::cli {
namespace {

Strings what_has_run(const audit::Result& result) {
  return mapped(result.wheels, [](const audit::Audited& wheel) {
    const store::Manifest manifest = store::read_manifest(wheel.path);
    if (!wheel.summary.name || wheel.summary.name->is_sdist()) return std::string();
    if (store::Identity::of(*wheel.summary.name, manifest).kind == recipe::Output::Kind::Libraries)
      return std::string("It is tested through the wheels that require it.");
    std::string text =
        store::what_has_run(manifest.test_runs, wheel.summary.sha256, !wheel.summary.gpu_targets.empty());
    for (const store::TestRun& run : manifest.open_failures(wheel.summary.sha256))
      text += fmt(" Not passed: {}.", run.failure_text());
    return text;
  });
}

std::string render(const audit::Result& result, const std::string& format, const report::Style& style) {
  if (format == "json") return to_json(report::audit_json(result));
  if (format == "sarif") return to_json(report::audit_sarif(result));
  if (format == "junit") return report::audit_junit(result);
  if (format == "github") return report::audit_github(result);
  return format == "html" ? report::audit_html(result, what_has_run(result))
                          : report::audit_text(result, style);
}

class Audit : public Command {
 public:
  void declare(CLI::App& parser) override {
    add_list(parser, "WHEEL", "", wheels_, "Wheels and source distributions, or folders of them");
    add_list(parser, "--arch", "ARCH", recipe_.selection.archs, "GPU targets that each wheel must serve");
    add_list(parser, "--python", "VERSION", pythons_, "Pythons that the release must cover");
    common_.declare(parser);
    add_text(parser, "--version-file", "FILE", version_file_, "A file that must hold the same version");
    add_text(parser, "--git", "DIR", checkout_, "A checkout whose HEAD must be tagged with the same version");
    add_list(parser, "--baseline", "WHEEL|INDEX", baseline_,
             "The previous release to compare with: a wheel, a folder of wheels, or an index");
    parser.add_flag("--resolve", resolve_,
                    "Fetch the dependencies through pip, and judge against the lowest and highest allowed");
    add_text(parser, "--rocm-index", "URL", recipe_.selection.rocm.index,
             "With --resolve: get AMD's SDK from this pip index");
    parser.add_flag("--online", online_, "Also request each link and image of the README");
    add_number(parser, "--link-timeout", "SECONDS", link_timeout_, {1, 86400},
               "For each of those requests (default: 10)");
    add_list(parser, "--select", "CHECK", select_, "Run only this check or family");
    add_list(parser, "--ignore", "CHECK", ignore_, "Skip this check or family");
    parser.add_flag("--strict", strict_, "Fail on warnings too");
    add_text(parser, "--write-waivers", "FILE", new_waivers_,
             "Add today's findings to this file as waivers, so that only new ones fail");
    recipe_.declare_optional(parser, "Take these settings and the waivers from a recipe, not the manifest");
    add_choice(parser, "--format", {"text", "json", "junit", "sarif", "github", "html"}, format_,
               "How to print the report");
  }

  int run(const Context& context) override {
    const Paths wheels = find_inputs(wheels_, Takes::WheelsAndSdists, context);
    const auto versions = expected_versions();
    planner_ = planner_for(recipe_, context);
    audit::Request request = {.with = find_wheels(common_.with),
                              .baseline = find_baseline(wheels, context),
                              .hashes_wheels = format_ == "json" || format_ == "html",
                              .measures_savings = format_ == "html",
                              .jobs = context.jobs,
                              .progress = &context.console};
    const bool is_release = std::ranges::count_if(wheels, [](const fs::path& file) {
                              return !pep::is_sdist_file(file.native());
                            }) > 1;
    for (const fs::path& wheel : wheels) {
      const store::Manifest manifest = store::read_manifest(wheel);
      audit::Options options = !planner_ ? audit::Options::from_manifest(manifest, context.policy)
                                         : options_from_recipe(wheel, is_release, context);
      options.is_from_build = manifest.is_built();
      add_command_line(options, context);
      append(options.versions, versions);
      request.inputs.push_back({.wheel = wheel, .options = std::move(options)});
    }
    if (online_) request.online = std::chrono::seconds(link_timeout_.value_or(10));

    const auto held = resolve_ ? std::optional(context.cache.hold()) : std::nullopt;
    if (resolve_)
      request.resolve = [&](const audit::Subject& wheel) {
        return fetch_dependencies(wheel, wheels, context);
      };

    const audit::Result result =
        new_waivers_.empty() ? audit::audit(request, context.policy) : adopt_findings(request, context);
    if (!common_.with.empty()) point_out_likely_dependencies(result, context.console);
    context.console.print(render(result, format_, context.console.style()));
    return result.ok() ? exit_passed : exit_failed;
  }

 private:
  /// Writes the findings as waivers, and returns what the next audit will say with them.
  audit::Result adopt_findings(audit::Request& request, const Context& context) const {
    const auto audit_with_file = [&] {
      const auto file =
          fs::exists(new_waivers_) ? audit::WaiverFile::read(new_waivers_) : audit::WaiverFile();
      for (audit::Input& input : request.inputs) {
        for (const recipe::Waiver& waiver : file.waivers) add_unique(input.options.waivers, waiver);
      }
      return audit::audit(request, context.policy);
    };
    audit::Result result = audit_with_file();
    const auto waivers = audit::waivers_for(result);
    audit::append_waivers(new_waivers_, waivers);
    if (!waivers.empty()) result = audit_with_file();
    context.console.say(fmt("added {} to {}; pass it with --waivers, or with -r if it is your recipe",
                            count_of(waivers.size(), "waiver"), new_waivers_));
    if (!result.ok())
      context.console.say("what still fails has to be fixed, since no waiver is written for it");
    return result;
  }

  compare::Sources find_baseline(Paths wheels, const Context& context) const {
    if (baseline_.empty()) return {};
    std::erase_if(wheels,
                  [](const fs::path& file) { return !pep::WheelName::try_parse(file.filename().native()); });
    return find_earlier_wheels(baseline_, sources_on_disk(wheels, context), context);
  }

  std::vector<audit::Environment> fetch_dependencies(const audit::Subject& wheel, const Paths& wheels,
                                                     const Context& context) const {
    toolchain::Provisioner provisioner(FetchOptions().fetcher(context), context.policy);
    if (planner_) {
      const fs::path* path = find_by(wheels, &fs::path::filename, wheel.facts.file_name);
      provisioner = provisioner.with_indexes(output_for(*path, *planner_).cell().indexes);
    } else {
      recipe::RocmSettings rocm;
      rocm.apply(recipe_.selection.rocm);
      provisioner = provisioner.with_indexes({.rocm = rocm.index});
    }
    return audit::lowest_and_highest(wheel, provisioner, context.jobs);
  }

  /// --with takes one value, so in `--with a.whl b.whl` the second is audited.
  static void point_out_likely_dependencies(const audit::Result& result, Console& console) {
    std::set<std::string> told;
    for (const audit::Audited& wheel : result.wheels) {
      for (const std::string& file : wheel.requires_audited) {
        if (!told.insert(file).second) continue;
        console.say(
            fmt("{} is audited too, although {} depends on it. If it is only meant as a dependency, give it "
                "a --with of its own",
                file, wheel.summary.file));
      }
    }
  }

  /// One wheel alone is not taken for a release, so it need not cover the recipe's Pythons.
  audit::Options options_from_recipe(const fs::path& wheel, bool is_release, const Context& context) const {
    const recipe::Output output = output_for(wheel, *planner_);
    const auto name = pep::WheelName::try_parse_distribution(wheel.filename().native());
    audit::Options options =
        pipeline::audit_options_for(name.value_or(pep::WheelName()), output, context.policy);
    if (!is_release) return options;
    for (const recipe::Cell& peer : *output.cell().peers) {
      if (!peer.is_optional) add_unique(options.pythons, peer.python);
    }
    return options;
  }

  std::vector<audit::ExpectedVersion> expected_versions() const {
    std::vector<audit::ExpectedVersion> versions;
    if (!version_file_.empty()) {
      const auto version = pep::version_in_file(sys::read_text(version_file_));
      if (!version)
        fail("{} holds neither a version alone nor a line such as version = \"1.0\"", version_file_);
      versions.push_back({.source = version_file_, .versions = {version->text()}});
    }
    if (!checkout_.empty()) {
      const std::string tags = sys::run_to("list the tags of " + checkout_,
                                           {.argv = {"git", "-C", checkout_, "tag", "--points-at", "HEAD"}});
      versions.push_back({.source = "the git tag of HEAD", .versions = words(tags)});
    }
    return versions;
  }

  void add_command_line(audit::Options& options, const Context& context) const {
    common_.apply_to(options, recipe_, context.policy);
    if (!pythons_.empty()) options.pythons = pep::parse_pythons(pythons_);
    if (!select_.empty()) options.select = split_commas(select_);
    append(options.ignore, split_commas(ignore_));
    options.strict = options.strict || strict_;
  }

  Strings wheels_;
  RecipeOptions recipe_;
  std::unique_ptr<pipeline::Planner> planner_;
  Strings pythons_;
  AuditOptions common_;
  std::string version_file_;
  std::string checkout_;
  Strings baseline_;
  bool resolve_ = false;
  bool online_ = false;
  std::optional<unsigned> link_timeout_;
  Strings select_;
  Strings ignore_;
  bool strict_ = false;
  std::string new_waivers_;
  std::string format_ = "text";
};

const Registration<Audit> audit_command(
    {.name = "audit",
     .summary = "Check wheels before they are published",
     .example = "wheelsmith audit wheelhouse --arch gfx950 --python 3.10-3.14 --expect-version v0.1.0"});

}  // namespace
}  // namespace wheelsmith::cli
