#include "audit/audit.hpp"

#include <set>

#include "audit/validator.hpp"

namespace wheelsmith::audit {
namespace {

bool is_readable(const wheel::Facts& facts, Part part) {
  switch (part) {
    case Part::Archive: return bool(facts.archive);
    case Part::Name: return bool(facts.name);
    case Part::Metadata: return bool(facts.metadata);
    case Part::WheelFile: return bool(facts.wheel_file);
    case Part::Record: return bool(facts.record);
  }
  return false;
}

WheelSummary summarise(const Subject& wheel) {
  WheelSummary summary = {.file = wheel.facts.file_name, .sha256 = wheel.facts.sha256};
  if (wheel.view.portability) summary.platform = wheel.view.portability->best.text();
  std::set<std::pair<size_t, std::string>> labels;  // By length first, so that sm_90 comes before sm_100.
  for (const wheel::Member& member : wheel.facts.members) {
    for (const gpu::Container& container : wheel.device_code_of(member)) {
      for (const gpu::Image& image : container) labels.emplace(image.label().size(), image.label());
    }
  }
  summary.gpu_targets = mapped(labels, [](const auto& label) { return label.second; });
  return summary;
}

/// Files a finding, unless it is waived. Returns false if it fails the gate.
bool file_finding(const Validator& validator, const std::string& wheel, Observation seen,
                  const Options& options, Result& result) {
  Finding finding = {.check = std::string(validator.id),
                     .severity = validator.severity,
                     .wheel = wheel,
                     .path = std::move(seen.path),
                     .message = std::move(seen.message),
                     .hint = seen.hint.empty() ? std::string(validator.fix) : std::move(seen.hint)};
  if (const recipe::Waiver* waiver = options.waiver_for(finding.check, finding.path)) {
    result.waived.push_back({.finding = std::move(finding), .reason = waiver->reason});
    return true;
  }
  result.findings.push_back(std::move(finding));
  return validator.severity < (options.strict ? Severity::Warning : Severity::Error);
}

void audit_wheel(const Subject& wheel, Result& result) {
  WheelSummary summary = summarise(wheel);
  for (const Validator& validator : validators()) {
    if (!wheel.options.runs(validator.id)) continue;
    if (!std::ranges::all_of(validator.needs, [&](Part part) { return is_readable(wheel.facts, part); })) {
      summary.blocked.emplace_back(validator.id);
      continue;
    }
    Observations found;
    validator.check(wheel, found);
    for (Observation& seen : found) {
      summary.ok =
          file_finding(validator, summary.file, std::move(seen), wheel.options, result) && summary.ok;
    }
  }
  // A check that could not run has not passed, even if the cause was ignored or waived.
  summary.ok = summary.ok && summary.blocked.empty();
  result.ok = result.ok && summary.ok;
  result.wheels.push_back(std::move(summary));
}

}  // namespace

size_t Result::count(Severity severity) const {
  return static_cast<size_t>(std::ranges::count(findings, severity, &Finding::severity));
}

Result audit(const std::vector<Input>& inputs, const policy::Policy& policy, unsigned jobs) {
  Result result;
  for (const Input& input : inputs) {
    input.options.validate();
    const wheel::Facts facts = wheel::read_facts(input.wheel, jobs);
    audit_wheel(Subject(facts, input.options, policy), result);
  }
  return result;
}

}  // namespace wheelsmith::audit
