#include "audit/options.hpp"

#include "audit/validator.hpp"
#include "base/error.hpp"
#include "base/glob.hpp"
#include "store/manifest.hpp"

namespace wheelsmith::audit {
namespace {

/// A selector is a check or a whole family.
bool selects(std::string_view selector, std::string_view check) {
  return selector == check || selector == split_once(check, "/").first;
}

void require_known(const Value& selectors) {
  static const Strings known = checks_and_families();
  for (const std::string& selector : selectors.texts()) {
    if (contains(known, selector)) continue;
    const std::string close = close_to(selector, known);
    selectors.refuse(fmt("there is no check or family '{}'; {}`wheelsmith explain` lists all", selector,
                         close.empty() ? "" : fmt("the nearest is '{}', and ", close)));
  }
}

Options options_for(const recipe::AuditSettings& audit, const recipe::RepairSettings& repair,
                    const policy::Arch& arch, const std::string& toolkit, const policy::Policy& policy) {
  for (const Value& checks : audit.named_checks) require_known(checks);
  Options options = {{audit}};
  // Libraries that repair was told to leave out are meant to come from the user's machine.
  append(options.external, repair.left_to_users(policy.vendors));
  options.from_dependencies = repair.from_dependencies;
  options.archs = {arch};
  options.demands_machine_code = !arch.targets.empty();
  options.plug_ins = repair.plug_ins;
  options.toolkit = toolkit;
  return options;
}

}  // namespace

Options Options::for_cell(const recipe::Cell& cell, const policy::Policy& policy) {
  const recipe::Variant& variant = cell.variant;
  return options_for(cell.audit, cell.repair,
                     {.family = variant.family, .machine = variant.machine, .targets = variant.targets},
                     variant.toolkit, policy);
}

Options Options::for_output(const recipe::Output& output, const policy::Policy& policy) {
  Options options = for_cell(output.cell(), policy);
  options.archs.front().targets = output.variant.targets;
  // Only the cell's own wheel can be meant for an index such as PyPI.
  if (!output.slimmed_for.empty() || output.kind == recipe::Output::Kind::Variant) options.index.clear();
  return options;
}

Options Options::from_manifest(const store::Manifest& manifest, const policy::Policy& policy) {
  recipe::AuditSettings audit = read(manifest.recipe["audit"]);
  audit.named_checks.clear();  // Another release may have written them.
  const gpu::Targets targets = policy.gpus.parse_targets(manifest.targets());
  const policy::Arch arch = {.family = targets.empty() ? gpu::Family::Cpu : targets.front().family,
                             .machine = manifest.cell.machine,
                             .targets = targets};
  Options options =
      options_for(audit, recipe::RepairSettings::read(manifest.recipe["repair"], policy.vendors), arch,
                  manifest.cell.toolkit, policy);
  options.is_from_build = manifest.is_built();
  return options;
}

void Options::validate() const {
  for (const Value& checks : named_checks) require_known(checks);
  for (const Strings& selectors : {select, ignore, mapped(waivers, &recipe::Waiver::check)})
    require_known(selectors);
}

bool Options::leaves_out(const std::string& library) const {
  return matches_any(external, library) || matches_any(from_dependencies, library);
}

bool Options::runs(std::string_view check) const {
  const auto has_it = [&](const std::string& selector) { return selects(selector, check); };
  return (select.empty() || std::ranges::any_of(select, has_it)) && std::ranges::none_of(ignore, has_it);
}

const recipe::Waiver* Options::waiver_for(std::string_view check, Severity severity, std::string_view path,
                                          std::string_view about) const {
  const auto covers = [&](const recipe::Waiver& waiver) {
    const bool is_mild_enough =
        waiver.severity == "error" || waiver.severity == name_of(severity) || severity == Severity::Note;
    return selects(waiver.check, check) && is_mild_enough && matches_any(waiver.paths, path) &&
           matches_any(waiver.about, about);
  };
  return find_by(waivers, covers, true);
}

}  // namespace wheelsmith::audit
