#include "cli/release_options.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "cli/wheel_arguments.hpp"
#include "pipeline/release_report.hpp"
#include "recipe/slimmed.hpp"
#include "store/manifest.hpp"
#include "store/wheel_ledger.hpp"

namespace wheelsmith::cli {
namespace {

/// So that `promote` learns of a failure that is found after staging.
void link_ledgers(const std::vector<publish::Upload>& uploads, const publish::Destination& destination,
                  const store::Cache& cache) {
  for (const publish::Upload& upload : uploads) {
    if (const auto ledger =
            store::WheelLedger::find(store::place_of(upload.file->path()), upload.sha256, cache))
      store::WheelLedger(*ledger).link(destination.name(), upload.sha256, cache);
  }
}

}  // namespace

void ReleaseOptions::declare(Options& options) {
  options.text("--to", "DIR|URL|NAME", destination_,
               "A folder, s3://BUCKET/PREFIX, an upload address, or a section of .pypirc");
  options.flag("--dry-run", dry_run, "Go through the gate and show what would be sent");
  options.text("-r,--recipe", "RECIPE", recipe_.name,
               "Take the matrix, audit settings and test requirements from this recipe");
  recipe_.declare_selection(options);
  options.flag("--allow-partial", allow_partial_, "Publish even if the matrix is incomplete");
  options.flag("--allow-stand-in", allow_stand_in_, "Send wheels that were built on the stand-in ROCm");
  options.flag("--allow-mixed-sources", allow_mixed_sources_,
               "Send wheels of one version that were made from different sources or patches");
  options.flag("--allow-outdated", allow_outdated_, "Publish wheels even if a later build of them failed");
  options.any_text("--channel", "NAME", channel_,
                   "The folder of a static index for all the wheels (default: each variant's channel)");
  options.text("--index", "NAME", index_,
               "Also apply the upload rules of this index; PyPI's apply automatically");
  options.text("--max-size", "SIZE", max_size_,
               "The largest that a wheel may be, in place of the index's limit");
  options.text("--expect-version", "VERSION", expected_version_, "The version that the wheels must have");
  options.list("--with", "WHEEL", with_, "A dependency, or a folder of them, for the audit");
  options.list("--external", "GLOB", external_, "A library or header that the user's machine provides");
  options.text("--config-file", "FILE", pypirc_, "In place of ~/.pypirc");
  options.text("--check-url", "URL", check_url_,
               "The simple index that lists what an upload server has, if it cannot be found");
  options.text("--public-url", "URL", public_url_,
               "Where users reach a static index, for links to provenance");
  options.choice("--format", {"text", "json", "markdown"}, format_, "How to print the report");
}

std::unique_ptr<publish::Destination> ReleaseOptions::open(const Context& context) const {
  if (destination_.empty()) fail("say where with --to; there is no default destination");
  if (recipe_.name.empty() && !(recipe_.selection.variants.empty() && recipe_.selection.cells.empty()))
    fail("--variant and --cell select from a recipe; name it with -r");
  return publish::open_destination(
      {.text = destination_, .pypirc = pypirc_, .check_url = check_url_, .public_url = public_url_},
      context.console);
}

void ReleaseOptions::apply_to(audit::Options& options) const {
  if (!index_.empty()) options.index = index_;
  if (!max_size_.empty()) options.max_size = max_size(max_size_);
  if (!expected_version_.empty())
    options.versions.push_back({.source = "--expect-version", .versions = {expected_version_}});
  append(options.external, external_);
}

int ReleaseOptions::release(const Paths& wheels, const Strings& channels, publish::Destination& destination,
                            const Context& context) const {
  pipeline::ReleaseRequest request = {.with = find_wheels(with_),
                                      .rules = {.allow_partial = allow_partial_,
                                                .allow_stand_in = allow_stand_in_,
                                                .allow_mixed_sources = allow_mixed_sources_,
                                                .allow_outdated = allow_outdated_},
                                      .dry_run = dry_run,
                                      .jobs = context.jobs};
  if (recipe_.name.empty()) request.rules.pythons = pep::parse_pythons(recipe_.selection.pythons);
  if (!recipe_.name.empty())
    request.rules.cells = recipe::with_slimmed_cells(
        recipe::plan(recipe_.load(context), recipe_.selection, context.policy), context.policy.gpus);
  for (size_t i = 0; i < wheels.size(); ++i) {
    pipeline::ReleaseRequest::Wheel& wheel = request.wheels.emplace_back();
    audit::Options& options = wheel.audit.options;
    wheel.audit.wheel = wheels[i];
    if (recipe_.name.empty()) {
      options = audit::Options::from_manifest(store::read_manifest(wheels[i]), context.policy);
      if (!recipe_.selection.archs.empty())
        options.archs = context.policy.gpus.parse_archs(recipe_.selection.archs);
    } else {
      const recipe::Cell cell = cell_for_release(wheels[i], recipe_, context);
      options = audit_options_for(wheels[i], cell, context);
      wheel.demands = cell.demands;
      const auto name = pep::WheelName::try_parse(wheels[i].filename().native());
      if (name && name->label.empty()) wheel.channel = cell.variant.channel;
    }
    if (!channels.empty()) wheel.channel = channels[i];
    if (channel_) wheel.channel = channel_;
    apply_to(options);
  }
  const pipeline::ReleaseResult result =
      pipeline::release(request, destination, context.policy, context.console);
  if (result.ok() && !dry_run) link_ledgers(result.uploads, destination, context.cache);
  const pipeline::ReleaseReport report = {
      .result = result, .destination = destination, .is_dry_run = dry_run};
  if (format_ == "text") context.console.print(report.text(context.console.style()));
  if (format_ == "json") context.console.print(to_json(report.json()));
  if (format_ == "markdown") context.console.print(report.markdown());
  return result.ok() ? exit_passed : exit_failed;
}

}  // namespace wheelsmith::cli
