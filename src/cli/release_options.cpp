#include "cli/release_options.hpp"

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/json.hpp"
#include "cli/wheel_arguments.hpp"
#include "pep/name.hpp"
#include "pipeline/release_report.hpp"

namespace wheelsmith::cli {

void ReleaseOptions::declare(CLI::App& parser) {
  using Kind = pipeline::Refusal::Kind;
  add_text(parser, "--to", "DIR|URL|NAME", destination_,
           "A folder (./NAME for a new one), s3://BUCKET/PREFIX, an upload address, or a section of .pypirc");
  parser.add_flag("--dry-run", dry_run, "Go through the gate and show what would be sent");
  recipe_.declare_optional(parser, "Take the matrix, audit settings and test requirements from this recipe");
  recipe_.declare_selection(parser);
  const auto allow = [&](Kind kind, const std::string& help) {
    const std::string option(pipeline::option_for(kind));
    parser.add_flag(option, allowed_[option], help);
  };
  allow(Kind::NoGpu, "Do not require the checks that need a GPU");
  allow(Kind::Untested, "Require no test pass. A recorded failure still stops the release");
  allow(Kind::Incomplete, "Publish even if the matrix is incomplete");
  allow(Kind::Dropped, "Publish even if a GPU or a Python of the channel's previous release is dropped");
  allow(Kind::StandIn, "Send wheels with the stand-in ROCm, or with a runtime that is too old for their GPU");
  allow(Kind::MixedSources,
        "Send wheels of one version that were made from different sources, patches or steps");
  allow(Kind::Outdated, "Send files that a later build has overtaken, or that sort below an older one");
  add_any_text(parser, "--channel", "NAME", channel_,
               "The folder of a static index for all the wheels (default: each variant's channel)");
  audit_.declare(parser);
  add_text(parser, "--config-file", "FILE", pypirc_, "In place of ~/.pypirc");
  add_text(parser, "--check-url", "URL", check_url_,
           "The simple index that lists what an upload server has, if it cannot be found");
  add_text(parser, "--public-url", "URL", public_url_,
           "Where users reach a static index, for its front page and for links to provenance");
  add_text(parser, "--files-to", "github://OWNER/REPO", files_to_,
           "Keep a static index's files as release assets. The index remembers this");
  add_choice(parser, "--format", {"text", "json", "markdown"}, format_, "How to print the report");
}

std::unique_ptr<publish::Destination> ReleaseOptions::open(const Context& context) const {
  if (destination_.empty()) fail("say where with --to; there is no default destination");
  return publish::open_destination({.text = destination_,
                                    .pypirc = pypirc_,
                                    .check_url = check_url_,
                                    .public_url = public_url_,
                                    .files_to = files_to_},
                                   context.console);
}

Strings ReleaseOptions::projects_meant_by(const std::string& name, const Context& context) const {
  Strings projects = {pep::canonical_name(name)};
  const auto planner = planner_for(recipe_, context);
  if (!planner) return projects;
  for (const recipe::Cell& cell : planner->selected()) {
    if (pep::canonical_name(cell.project) == projects.front())
      add_unique(projects, pep::canonical_name(cell.wheel_project()));
  }
  return projects;
}

int ReleaseOptions::release(const Paths& wheels, const Strings& channels, publish::Destination& destination,
                            const Context& context) const {
  const auto planner = planner_for(recipe_, context);
  pipeline::ReleaseRequest request = {
      .planner = planner.get(), .with = find_wheels(audit_.with), .dry_run = dry_run, .jobs = context.jobs};
  request.adjust_audit = [&](audit::Options& options) { audit_.apply_to(options, recipe_, context.policy); };
  if (!planner) request.pythons = pep::parse_pythons(recipe_.selection.pythons);
  for (const auto& [option, is_given] : allowed_) {
    if (is_given) request.allowed.push_back(option);
  }
  for (size_t i = 0; i < wheels.size(); ++i)
    request.files.push_back(
        {.path = wheels[i], .channel = channel_ || channels.empty() ? channel_ : channels[i]});
  const pipeline::ReleaseResult result =
      pipeline::release(request, destination, context.cache, context.policy, context.console);
  const pipeline::ReleaseReport report = {
      .result = result, .destination = destination, .is_dry_run = dry_run};
  if (format_ == "text") context.console.print(report.text(context.console.style()));
  if (format_ == "json") context.console.print(to_json(report.json()));
  if (format_ == "markdown") context.console.print(report.markdown());
  return result.ok() ? exit_passed : exit_failed;
}

}  // namespace wheelsmith::cli
