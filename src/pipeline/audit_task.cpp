#include "audit/audit.hpp"
#include "base/request_inputs.hpp"
#include "pipeline/audit_environments.hpp"
#include "pipeline/tasks.hpp"
#include "report/audit_report.hpp"

namespace wheelsmith::pipeline {
namespace {

audit::Request audit_request(StageRunner& stage, const BuiltWheel& wheel,
                             const AuditEnvironments& environments) {
  const policy::Policy& policy = stage.shared.provisioner.policy();
  audit::Request request = {
      .with = environments.common_wheels(), .jobs = stage.jobs, .known = &stage.shared.known_members};
  const auto sources = audit::KernelSources::under(wheel.tree, stage.setup.cell.variant.family);
  for (const OutputFile& output : wheel.outputs) {
    audit::Options options =
        audit::Options::for_output(output.output_of(stage.setup.cell, policy.gpus), policy);
    options.is_from_build = true;
    options.sources = sources;
    request.inputs.push_back({.wheel = output.file, .options = std::move(options)});
    if (output.kind == recipe::Output::Kind::Libraries) request.with.push_back(output.file);
  }
  return request;
}

/// Whoever rebuilds a published project cannot edit its README, which does no harm to the wheel's users.
std::string waiver_for_readme(const audit::Result& result, const recipe::Cell& cell) {
  if (cell.sources.front().kind == recipe::Source::Kind::Local) return "";
  for (const audit::Finding& finding : result.findings) {
    if (finding.severity == audit::Severity::Error && std::string_view(finding.check).starts_with("readme/"))
      return "\nTo ship the project's README as it is, add this to the recipe:\n[[audit.waiver]]\n"
             "check = \"readme\"\nreason = \"The README is upstream's.\"";
  }
  return "";
}

StageOutput run_audit(StageRunner& stage, audit::Request request, const AuditEnvironments& environments,
                      const Strings& build_packages) {
  Strings gaps;
  request.resolve = [&](const audit::Subject& subject) {
    std::vector<audit::Environment> fetched = environments.fetch(subject, build_packages);
    for (const audit::Environment& environment : fetched) {
      for (const std::string& reason : environment.unresolved)
        add_unique(gaps, "the audit went without some dependencies: " + reason);
    }
    return fetched;
  };
  const audit::Result result = audit::audit(request, stage.shared.provisioner.policy());
  const std::string text = report::audit_text(result, {});
  stage.log.append(text);
  if (!result.ok()) fail<Rejected>("{}{}", trim(text), waiver_for_readme(result, stage.setup.cell));
  StageOutput output = {
      .record = report::audit_json(result), .is_repeatable = gaps.empty(), .warnings = gaps};
  for (const audit::Finding& finding : result.findings) {
    if (finding.severity == audit::Severity::Warning)
      add_unique(output.warnings, fmt("{}: {}", finding.check, report::located(finding)));
  }
  for (const auto& [finding, reason] : result.waived)
    add_unique(output.warnings, fmt("{} is waived: {}", finding.check, reason));
  for (const recipe::Waiver& waiver : result.unused_waivers)
    output.warnings.push_back(fmt("the waiver of {} is unused", waiver.check));
  return output;
}

}  // namespace

BuiltWheel audit_task(StageRunner& stage, BuiltWheel wheel) {
  const AuditEnvironments environments(stage.setup, stage.shared);
  const audit::Request request = audit_request(stage, wheel, environments);
  Inputs inputs = {{"the package indexes", stage.setup.cell.indexes.fingerprint()},
                   {"against", environments.fingerprint()}};
  for (const audit::Input& input : request.inputs)
    add_fields_of_bases<recipe::AuditSettings, audit::Expectations>(inputs, input.options);
  wheel.record.audit = stage.run(wheel.fingerprint(), inputs, [&] {
    return run_audit(stage, request, environments, wheel.record.made_from.build_packages);
  });
  return wheel;
}

}  // namespace wheelsmith::pipeline
