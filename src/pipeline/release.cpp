#include "pipeline/release.hpp"

#include <set>

#include "base/calendar.hpp"
#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "pipeline/companions.hpp"
#include "pipeline/related_files.hpp"
#include "policy/index_rules.hpp"
#include "store/manifest.hpp"
#include "sys/folder.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::pipeline {
namespace {

/// "cu130" for "+cu130", and "rocm7.14" for "+rocm7.14.0a20260602": the same on every night.
std::string channel_by_version(const pep::Version& version) {
  std::string local = join(version.local, ".");
  const std::string date = version.nightly_date();
  if (date.empty() || !local.contains(date)) return local;
  Strings parts = version.local;
  std::erase_if(parts, [&](const std::string& part) { return part.contains(date); });
  const std::string_view start = split_once(local, date).first;
  return parts.empty() ? std::string(start.substr(0, start.find_last_of("0123456789") + 1))
                       : join(parts, ".");
}

Strings required_projects(const publish::Upload& upload) {
  return mapped(pep::valid_requirements(pep::Headers(upload.metadata).all("Requires-Dist")),
                &pep::Requirement::name);
}

/// So that nobody can install a wheel whose dependency is not there yet.
std::vector<publish::Upload> in_order_of_need(std::vector<publish::Upload> waiting) {
  std::vector<publish::Upload> ordered;
  while (!waiting.empty()) {
    auto next = std::ranges::find_if(waiting, [&](const publish::Upload& upload) {
      const Strings needed = required_projects(upload);
      return std::ranges::none_of(waiting, [&](const publish::Upload& other) {
        return other.name.project() != upload.name.project() && contains(needed, other.name.project());
      });
    });
    if (next == waiting.end()) next = waiting.begin();
    ordered.push_back(std::move(*next));
    waiting.erase(next);
  }
  return ordered;
}

/// Gathers what the gate needs from the wheels and the destination.
class Release {
 public:
  Release(const ReleaseRequest& request, publish::Destination& destination, const policy::Policy& policy,
          Progress& progress)
      : request_(&request), destination_(&destination), policy_(&policy), progress_(&progress) {}

  ReleaseResult prepare() && {
    audit();
    if (!result_.audit.ok()) return std::move(result_);
    if (!destination_->rules().empty())
      index_rules_ = policy::IndexRules::load(destination_->rules(), policy_->config);
    // Source distributions come last, so that no installer builds one while its wheels are on their way.
    for (const bool are_sdists : {false, true}) {
      for (size_t i = 0; i < request_->wheels.size(); ++i) {
        const audit::WheelSummary& summary = result_.audit.wheels[i].summary;
        if (summary.name->is_sdist() == are_sdists)
          are_sdists ? admit_sdist(request_->wheels[i], summary) : admit(request_->wheels[i], summary);
      }
    }
    if (destination_->has_channels()) {
      const Verdict placed = add_companions_of_variants(result_.uploads, *destination_, policy_->platforms);
      result_.notes = placed.notes;
      append(result_.refusals, placed.refusals);
    }
    append(result_.refusals, ambiguous_libraries(result_.uploads, *destination_, policy_->platforms));
    result_.uploads = in_order_of_need(std::move(result_.uploads));
    GateRules rules = request_->rules;
    rules.has_channels = destination_->has_channels();
    const Verdict verdict = judge(wheels_, published(), rules, policy_->platforms);
    append(result_.refusals, verdict.refusals);
    append(result_.notes, verdict.notes);
    if (result_.ok()) compare_with_destination();
    append(result_.notes, destination_->notes_on(result_.uploads));
    note_closing_releases();
    return std::move(result_);
  }

 private:
  void audit() {
    audit::Request request = {.inputs = mapped(request_->wheels, &ReleaseRequest::Wheel::audit),
                              .with = request_->with,
                              .jobs = request_->jobs,
                              .progress = progress_};
    Strings projects;
    Paths wheels;
    for (audit::Input& input : request.inputs) {
      if (!destination_->rules().empty()) input.options.index = destination_->rules();
      input.options.pythons.clear();  // The wheels at the destination count too, which the audit cannot know.
      if (pep::is_sdist_file(input.wheel.native())) continue;
      // The audit finds a wheel's shared libraries by itself.
      if (const auto name = pep::WheelName::try_parse(input.wheel.filename().native());
          name && name->is_of_shared_libraries())
        continue;
      wheels.push_back(input.wheel);
      add_unique(projects, pep::canonical_name(split_once(input.wheel.filename().native(), "-").first));
    }
    // Projects that go out together may depend on one another.
    if (projects.size() > 1) append(request.with, wheels);
    result_.audit = audit::audit(request, *policy_);
  }

  void check_attestations(const publish::Upload& upload) {
    std::set<std::string> types;
    for (const publish::Attestation& attestation : upload.attestations) {
      if (const std::string fault = attestation.mismatch(upload.name, upload.sha256); !fault.empty())
        add_unique(result_.refusals, fault);
      if (index_rules_.attestation_types.empty()) continue;
      if (!matches_any(index_rules_.attestation_types, attestation.predicate_type))
        add_unique(result_.refusals, fmt("{}: {} takes no attestation of the type {}", attestation.file,
                                         index_rules_.name, attestation.predicate_type));
      if (!types.insert(attestation.predicate_type).second)
        add_unique(result_.refusals, fmt("{}: {} takes only one attestation of each type for a file",
                                         attestation.file, index_rules_.name));
    }
  }

  void admit(const ReleaseRequest::Wheel& wheel, const audit::WheelSummary& summary) {
    const fs::path& path = wheel.audit.wheel;
    const store::Manifest manifest = store::read_manifest(path);
    const auto file = std::make_shared<const sys::File>(sys::File::open(path));
    const std::string own_channel =
        summary.name->label.empty()
            ? manifest.cell().channel.value_or(channel_by_version(summary.name->version))
            : "";
    if (!summary.name->label.empty() && !destination_->has_channels())
      result_.refusals.push_back(
          fmt("{} is a wheel variant, and only a static index keeps the list that installers need",
              summary.file));
    if (!summary.name->label.empty() && !summary.variant)
      result_.refusals.push_back(
          fmt("{} has no sound variant.json, so the index cannot list it", summary.file));
    publish::Upload upload = {.file = file,
                              .name = *summary.name,
                              .sha256 = summary.sha256,
                              .metadata = summary.metadata,
                              .manifest = manifest.original_text(),
                              .variant = summary.variant,
                              .channel = wheel.channel.value_or(own_channel),
                              .attestations = publish::attestations_beside(path)};
    check_attestations(upload);
    if (!upload.channel.empty() &&
        (!pep::is_valid_name(upload.channel) || upload.channel.starts_with("index.")))
      fail("'{}' cannot be the name of a channel", upload.channel);
    // Without its manifest, such a wheel shows by a library, or on the older runtime by the waiver that it
    // needs.
    const auto is_sign_of_stand_in = [&](const audit::Waived& waived) {
      return waived.finding.wheel == summary.file && waived.finding.check == "gpu/runtime-too-old";
    };
    wheels_.push_back({.file = summary.file,
                       .name = upload.name,
                       .sha256 = summary.sha256,
                       .manifest = manifest,
                       .demands = wheel.demands.value_or(recipe::TestDemands::read(manifest.recipe())),
                       .shows_stand_in = summary.has_stand_in_runtime ||
                                         (!manifest.exists() &&
                                          std::ranges::any_of(result_.audit.waived, is_sign_of_stand_in)),
                       .channel = upload.channel,
                       .requirements = pep::Headers(upload.metadata).all("Requires-Dist"),
                       .has_attestation = !upload.attestations.empty()});
    if (const publish::Upload* twin =
            find_by(result_.uploads, &publish::Upload::file_name, upload.file_name())) {
      if (twin->sha256 != upload.sha256)
        result_.refusals.push_back(fmt("{} and {} differ, but have one name", twin->file->path(), path));
      if (twin->channel == upload.channel) return;
    }
    result_.uploads.push_back(std::move(upload));
  }

  /// Each channel is an index of its own, so the source goes into all that have wheels of its release.
  void admit_sdist(ReleaseRequest::Wheel sdist, const audit::WheelSummary& summary) {
    Strings channels;
    const auto add_if_of_release = [&](const std::string& file, const std::string& channel) {
      const auto name = pep::WheelName::try_parse(file);
      if (name && release_of(*name) == release_of(*summary.name)) add_unique(channels, channel);
    };
    if (!sdist.channel && destination_->has_channels()) {
      for (const GateWheel& wheel : wheels_) add_if_of_release(wheel.file, wheel.channel);
      for (const publish::Listed& file : destination_->list(summary.name->project()))
        add_if_of_release(file.file_name, file.channel);
    }
    if (channels.empty()) channels = {sdist.channel.value_or("")};
    for (const std::string& channel : channels) {
      sdist.channel = channel;
      admit(sdist, summary);
    }
  }

  bool is_channel_of_release(const std::string& channel) const {
    const auto has_cell_in = [&](const std::string& name) {
      return std::ranges::any_of(request_->rules.cells, [&](const recipe::Cell& cell) {
        return cell.variant.channel == name || (cell.outputs.variants && name.empty());
      });
    };
    return !destination_->has_channels() ||
           std::ranges::any_of(result_.uploads, [&](const publish::Upload& upload) {
             return upload.channel == channel || (has_cell_in(upload.channel) && has_cell_in(channel));
           });
  }

  /// The wheels of the same releases that the destination has.
  std::vector<GateWheel> published() const {
    std::vector<GateWheel> found;
    std::set<std::string> projects;
    std::set<ReleaseId> releases;
    for (const GateWheel& wheel : wheels_) {
      projects.insert(wheel.name.project());
      releases.insert(release_of(wheel.name));
      if (const auto pin = wheel::pinned_libraries(wheel.name, wheel.requirements)) {
        projects.insert(wheel.name.libraries_project());
        releases.emplace(wheel.name.libraries_project(), pin->without_local(), pin->nightly_date());
      }
    }
    for (const std::string& project : projects) {
      for (const publish::Listed& file : destination_->list(project)) {
        const auto name = pep::WheelName::try_parse_distribution(file.file_name);
        if (!name || file.is_yanked || !releases.contains(release_of(*name))) continue;
        found.push_back({.file = file.file_name,
                         .name = *name,
                         .sha256 = file.sha256,
                         .manifest = published_manifest(file, *destination_),
                         .fills_cells = is_channel_of_release(file.channel),
                         .channel = file.channel});
      }
    }
    return found;
  }

  void compare_with_destination() {
    for (const publish::Upload& upload : result_.uploads) {
      try {
        result_.deliveries.push_back(destination_->has(upload) ? publish::Delivery::AlreadyThere
                                                               : publish::Delivery::Sent);
      } catch (const Rejected& error) {
        result_.refusals.emplace_back(error.what());
      }
    }
    if (!result_.ok()) result_.deliveries.clear();
  }

  /// An index may stop taking files for a release some days after its first one.
  void note_closing_releases() {
    constexpr std::int64_t day = 86'400;
    const std::int64_t open_for = static_cast<std::int64_t>(index_rules_.open_days) * day;
    const std::int64_t now = seconds_now();
    for (size_t i = 0; open_for > 0 && i < result_.deliveries.size(); ++i) {
      if (result_.deliveries[i] == publish::Delivery::AlreadyThere) continue;
      const pep::WheelName& name = result_.uploads[i].name;
      std::int64_t opened = now;
      for (const publish::Listed& file : destination_->list(name.project())) {
        const auto listed = pep::WheelName::try_parse_distribution(file.file_name);
        if (listed && listed->version == name.version)
          opened = std::min(opened, file.upload_time.value_or(now));
      }
      if (now - opened < open_for / 2) continue;
      add_unique(result_.notes,
                 fmt("{} takes new files for a release only for {} days after its first one. "
                     "For {} {}, that time {} at {}",
                     index_rules_.name, index_rules_.open_days, name.project(), name.version.text(),
                     now - opened < open_for ? "ends" : "ended", iso_time(opened + open_for)));
    }
  }

  const ReleaseRequest* request_;
  publish::Destination* destination_;
  const policy::Policy* policy_;
  Progress* progress_;
  policy::IndexRules index_rules_;  ///< Without limits if the destination has no rules.
  std::vector<GateWheel> wheels_;
  ReleaseResult result_;
};

}  // namespace

ReleaseResult release(const ReleaseRequest& request, publish::Destination& destination,
                      const policy::Policy& policy, Progress& progress) {
  ReleaseResult result = Release(request, destination, policy, progress).prepare();
  if (result.ok() && !request.dry_run && !result.uploads.empty())
    result.deliveries = destination.deliver(result.uploads);
  return result;
}

}  // namespace wheelsmith::pipeline
