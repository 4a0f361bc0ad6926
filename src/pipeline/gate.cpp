#include "pipeline/gate.hpp"

#include <array>

#include "base/glob.hpp"
#include "pipeline/gate_rules.hpp"
#include "report/audit_report.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::pipeline {
namespace {

using Why = Refusal::Kind;

struct RefusalWords {
  std::string_view name;
  std::string_view option;
};

constexpr std::array<RefusalWords, 18> refusal_words = {{{"audit", ""},
                                                         {"contents", ""},
                                                         {"unplanned", ""},
                                                         {"failed", ""},
                                                         {"unfinished", ""},
                                                         {"untested", "--allow-untested"},
                                                         {"no_gpu", "--allow-no-gpu"},
                                                         {"stand_in", "--allow-stand-in"},
                                                         {"mixed_sources", "--allow-mixed-sources"},
                                                         {"outdated", "--allow-outdated"},
                                                         {"passed_over", "--allow-outdated"},
                                                         {"incomplete", "--allow-partial"},
                                                         {"dropped", "--allow-dropped"},
                                                         {"libraries", ""},
                                                         {"attestation", ""},
                                                         {"variant", ""},
                                                         {"conflict", ""},
                                                         {"too_large", ""}}};

void require_sound_contents(Gate& gate) {
  for (const audit::Finding& finding : gate.facts.audit.findings) {
    if (finding.stops_a_release)
      gate.refuse(Why::Contents, fmt("{}: {}. Fix that, or waive {} in the recipe", finding.wheel,
                                     report::located(finding), finding.check));
  }
  for (const audit::Waived& waived : gate.facts.audit.waived) {
    if (waived.finding.check == "gpu/runtime-too-old")
      gate.refuse(Why::StandIn, fmt("{} has a runtime that is too old for its GPU: {}", waived.finding.wheel,
                                    report::located(waived.finding)));
  }
}

void require_sound_build(const GateFile& file, Gate& gate) {
  const store::Manifest& manifest = file.manifest;
  if (!gate.facts.planned.empty() && !file.output)
    gate.refuse(Why::Unplanned,
                fmt("{} is none of the recipe's outputs; leave it out, publish it without -r, or select "
                    "its variant if it has no local version",
                    file.file));
  if (file.has_stand_in_runtime || manifest.stand_in_rocm)
    gate.refuse(Why::StandIn, fmt("{} was built on the stand-in ROCm, which is not AMD's build", file.file));
  if (!manifest.made_from.sources.empty() && !manifest.wheel.sha256.empty() &&
      manifest.wheel.sha256 != file.sha256)
    gate.refuse(Why::MixedSources,
                fmt("the manifest of {} is for other bytes, so its sources are unknown", file.file));
  if (manifest.made_from.edited_in_a_shell)
    gate.refuse(
        Why::MixedSources,
        fmt("{} was built from a tree that was open to edits, not from the sources alone", file.file));
  if (manifest.standing == store::Manifest::Standing::Rebuilding)
    gate.refuse(
        Why::Outdated,
        fmt("{} is outdated: a later build, from other sources or settings, has not replaced it", file.file));
  if (manifest.standing == store::Manifest::Standing::Replaced)
    gate.refuse(Why::Outdated, fmt("{} is outdated: a later build gave other bytes", file.file));
}

void require_attestations(const GateFile& file, Gate& gate) {
  const policy::IndexRules& index = gate.facts.index_rules;
  std::set<std::string> types;
  for (const publish::Attestation& attestation : file.attestations) {
    if (const std::string fault = attestation.mismatch(file.name(), file.sha256); !fault.empty())
      gate.refuse(Why::Attestation, fault);
    if (index.attestation_types.empty()) continue;
    if (!matches_any(index.attestation_types, attestation.predicate_type))
      gate.refuse(Why::Attestation, fmt("{}: {} takes no attestation of the type {}", attestation.file,
                                        index.name, attestation.predicate_type));
    if (!types.insert(attestation.predicate_type).second)
      gate.refuse(Why::Attestation, fmt("{}: {} takes only one attestation of each type for a file",
                                        attestation.file, index.name));
  }
  if (!file.attestations.empty() ||
      !recipe::PublishSettings::read(file.manifest.recipe["publish"]).require_attestations)
    return;
  if (file.name().is_variant()) {
    gate.note("wheel variants are published without attestations, since pypi-attestations cannot sign them");
  } else {
    gate.refuse(Why::Attestation,
                fmt("{} has no attestation beside it, and the recipe demands one", file.file));
  }
}

void require_listable_variant(const GateFile& wheel, Gate& gate) {
  if (!gate.facts.has_channels)
    gate.refuse(Why::Variant,
                fmt("{} is a wheel variant, and only a static index keeps the list that installers need",
                    wheel.file));
  if (!wheel.has_variant_file)
    gate.refuse(Why::Variant, fmt("{} has no sound variant.json, so the index cannot list it", wheel.file));
}

/// The wheels of shared libraries in each channel, given ones first.
using LibrariesByChannel = std::map<std::string, std::vector<const GateFile*>>;

/// Returns the wheel of shared libraries that the wheel's users will get, or null.
const GateFile* require_libraries(const GateFile& wheel, const std::vector<const GateFile*>& in_channel,
                                  Gate& gate) {
  const auto pin = wheel::pinned_libraries(wheel.name(), wheel.requirements);
  if (!pin) return nullptr;
  const std::string contents = wheel.manifest.shared_libraries();
  for (const GateFile* other : in_channel) {
    if (!wheel::holds_libraries_of(wheel.name(), *pin, other->name(), gate.policy.platforms)) continue;
    const std::string theirs = other->manifest.shared_libraries();
    if (!contents.empty() && !theirs.empty() && theirs != contents)
      gate.refuse(Why::Libraries,
                  fmt("{} does not hold the libraries that were split from {}", other->file, wheel.file));
    return other;
  }
  const std::string fact =
      fmt("{} requires {} {}, which is neither here nor at the destination, in its channel '{}'", wheel.file,
          wheel.name().libraries_project(), pin->text(), wheel.channel);
  // Without a manifest, it may have been split by other means, and its libraries may be on another index.
  if (contents.empty()) {
    gate.note(fact);
  } else {
    gate.refuse(Why::Libraries, fact + "; give their wheel too");
  }
  return nullptr;
}

/// A pin ignores local versions unless it has one: `==1.0` also matches 1.0+sm90.
void require_unambiguous_pin(const GateFile& libraries, const std::vector<const GateFile*>& in_channel,
                             Gate& gate) {
  for (const GateFile* other : in_channel) {
    const bool is_plain = libraries.name().local().empty();
    const pep::WheelName& plain = is_plain ? libraries.name() : other->name();
    const pep::WheelName& local = is_plain ? other->name() : libraries.name();
    if (local.local().empty() || plain.project() != local.project() ||
        plain.version != local.version.without_local() ||
        compare::system_of(plain, gate.policy.platforms) != compare::system_of(local, gate.policy.platforms))
      continue;
    gate.refuse(
        Why::Libraries,
        fmt("installers would take {} in place of {}, since a pin ignores local versions unless it has "
            "one. Leave the wheels without a local version unsplit",
            local.file_name(), plain.file_name()));
  }
}

/// Returns the hashes of the shared libraries that a given or listed wheel requires. Their users' tests are
/// their own.
std::set<std::string> judge_libraries(Gate& gate) {
  LibrariesByChannel by_channel;
  const auto in_channel_of = [&](const GateFile& file) -> auto& {
    return by_channel[gate.facts.has_channels ? file.channel : ""];
  };
  for (const auto* group : {&gate.facts.files, &gate.facts.listed}) {
    for (const GateFile& file : *group) {
      if (file.name().is_of_shared_libraries()) in_channel_of(file).push_back(&file);
    }
  }
  std::set<std::string> used;
  for (const GateFile& file : gate.facts.files) {
    if (file.name().is_of_shared_libraries()) require_unambiguous_pin(file, in_channel_of(file), gate);
    if (const GateFile* libraries = require_libraries(file, in_channel_of(file), gate))
      used.insert(libraries->sha256);
  }
  std::set<std::string> listed_splits;
  for (const GateFile& file : gate.facts.listed) {
    if (!file.is(recipe::Output::Kind::Libraries)) listed_splits.insert(file.manifest.shared_libraries());
  }
  for (const GateFile& file : gate.facts.files) {
    const std::string contents = file.manifest.shared_libraries();
    if (file.is(recipe::Output::Kind::Libraries) && !contents.empty() && listed_splits.contains(contents))
      used.insert(file.sha256);
  }
  return used;
}

void require_free_names(Gate& gate) {
  std::map<std::string, std::string> hashes;
  for (const GateFile& file : gate.facts.files) {
    if (hashes.try_emplace(file.file, file.sha256).first->second != file.sha256)
      gate.refuse(Why::Conflict, fmt("two of the given files differ, but have one name, {}", file.file));
    if (!file.conflict.empty()) gate.refuse(Why::Conflict, file.conflict);
  }
}

}  // namespace

std::string_view name_of(Refusal::Kind kind) { return refusal_words.at(static_cast<size_t>(kind)).name; }
std::string_view option_for(Refusal::Kind kind) { return refusal_words.at(static_cast<size_t>(kind)).option; }

void Gate::refuse(Refusal::Kind kind, const std::string& fact) {
  if (allows(kind)) {
    note(fmt("{} ({})", fact, option_for(kind)));
  } else if (said_.insert(fact).second) {
    verdict.refusals.push_back({.kind = kind,
                                .message = option_for(kind).empty()
                                               ? fact
                                               : fmt("{}; {} publishes it anyway", fact, option_for(kind))});
  }
}

void Gate::note(const std::string& fact) {
  if (said_.insert(fact).second) verdict.notes.push_back(fact);
}

ReleaseId release_of(const pep::WheelName& name) {
  return {name.project(), name.version.without_local(), name.version.nightly_date()};
}

Verdict judge(const GateFacts& facts, const policy::Policy& policy) {
  Gate gate(facts, policy);
  for (const audit::Audited& wheel : facts.audit.wheels) {
    if (!wheel.ok) gate.refuse(Why::Audit, fmt("{} does not pass the audit", wheel.summary.file));
  }
  // The other rules could not trust what they know of such a wheel.
  if (!facts.audit.ok()) return gate.verdict;
  require_sound_contents(gate);
  require_free_names(gate);
  const std::set<std::string> used_libraries = judge_libraries(gate);
  for (const GateFile& file : facts.files) {
    require_sound_build(file, gate);
    require_attestations(file, gate);
    if (file.size > facts.largest_file)
      gate.refuse(Why::TooLarge, fmt("{} has {} bytes, and the destination takes at most {}; `wheelsmith "
                                     "slim` and `split` make it smaller",
                                     file.file, file.size, facts.largest_file));
    if (file.name().is_variant()) require_listable_variant(file, gate);
    if (!file.name().is_sdist() &&
        !(file.is(recipe::Output::Kind::Libraries) && used_libraries.contains(file.sha256)))
      require_evidence(file, gate);
  }
  require_whole_releases(gate);
  require_precedence(gate);
  for (const Upgrade& upgrade : facts.upgrades) require_nothing_dropped(upgrade, gate);
  return gate.verdict;
}

}  // namespace wheelsmith::pipeline
