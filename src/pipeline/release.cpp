#include "pipeline/release.hpp"

#include "base/calendar.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "pep/name.hpp"
#include "pipeline/companions.hpp"
#include "pipeline/related_files.hpp"
#include "pipeline/test_stage.hpp"
#include "pipeline/upgrades.hpp"
#include "sys/folder.hpp"
#include "wheel/known_members.hpp"
#include "wheel/shared_libraries.hpp"

namespace wheelsmith::pipeline {
namespace {

/// Nobody must be able to install a wheel whose dependency is not there yet. Source distributions come last,
/// so that no installer builds one while its wheels are on their way.
void sort_by_need(std::vector<GateFile>& files) {
  std::map<std::string, std::set<std::string>> needs;
  for (const GateFile& file : files) {
    std::set<std::string>& needed = needs[file.name().project()];
    for (const pep::Requirement& requirement : pep::valid_requirements(file.requirements))
      needed.insert(requirement.name);
    needed.erase(file.name().project());
  }
  std::map<std::string, size_t> ranks;
  while (!needs.empty()) {
    auto next = std::ranges::find_if(needs, [&](const auto& entry) {
      return std::ranges::none_of(entry.second,
                                  [&](const std::string& project) { return needs.contains(project); });
    });
    if (next == needs.end()) next = needs.begin();
    ranks.emplace(next->first, ranks.size());
    needs.erase(next);
  }
  std::ranges::stable_sort(files, {}, [&](const GateFile& file) {
    return std::pair(file.name().is_sdist(), ranks.at(file.name().project()));
  });
}

/// Gathers the facts that the gate needs from the files and the destination. It refuses nothing itself.
class Release {
 public:
  Release(const ReleaseRequest& request, publish::Destination& destination, const store::Cache& cache,
          const policy::Policy& policy)
      : request_(&request), destination_(&destination), cache_(&cache), policy_(&policy) {
    facts_.pythons = request.pythons;
    facts_.allowed = request.allowed;
    facts_.has_channels = destination.has_channels();
    facts_.largest_file = destination.largest_file();
    if (request.planner) facts_.planned = recipe::outputs_of(request.planner->selected(), policy.gpus);
    if (!destination.rules().empty())
      facts_.index_rules = policy::IndexRules::load(destination.rules(), policy.config);
  }

  ReleaseResult prepare(Progress& progress) && {
    audit(progress);
    Strings notes;
    if (facts_.audit.ok()) {
      add_what_the_audit_read();
      list_destination();
      const bool were_channels_chosen = !request_->files.empty() && request_->files.front().channel;
      notes = add_companions(facts_, were_channels_chosen, policy_->platforms);
      sort_by_need(facts_.files);
      for (GateFile& file : facts_.files) prepare_upload(file);
      compare_with_previous_releases(progress);
    }
    result_.verdict = judge(facts_, *policy_);
    append(notes, destination_->notes_on(result_.uploads));
    append(notes, closing_releases());
    append(result_.verdict.notes, notes);
    result_.audit = std::move(facts_.audit);
    if (!result_.ok())
      return {.audit = std::move(result_.audit),
              .verdict = std::move(result_.verdict),
              .compared_with = result_.compared_with};
    return std::move(result_);
  }

 private:
  GateFile identified(const std::string& file, const pep::WheelName& name, store::Manifest manifest) const {
    GateFile found = {
        .file = file, .identity = store::Identity::of(name, manifest), .manifest = std::move(manifest)};
    if (request_->planner) found.output = request_->planner->find(found.identity);
    return found;
  }

  /// Returns how to audit the file.
  audit::Options admit(const ReleaseRequest::File& given) {
    store::Manifest manifest = store::read_manifest(given.path);
    const auto name = pep::WheelName::try_parse_distribution(given.path.filename().native());
    if (!name) return {};  // The audit reports the name.
    GateFile& file = facts_.files.emplace_back(identified(given.path.filename(), *name, std::move(manifest)));
    file.channel = given.channel.value_or(file.output ? file.output->channel() : file.identity.channel);
    if (!file.channel.empty() && (!pep::is_valid_name(file.channel) || file.channel.starts_with("index.")))
      fail("'{}' cannot be the name of a channel", file.channel);
    file.attestations = publish::attestations_beside(given.path);
    if (!file.output) return audit::Options::from_manifest(file.manifest, *policy_);
    const recipe::Cell& cell = file.output->cell();
    if (!name->is_sdist() && !file.is(recipe::Output::Kind::Libraries))
      file.manifest.must_pass = environments_for(*name, cell, *cache_);
    file.is_of_another_recipe = !contains(Strings{"", cache_->id_of_recipe(request_->planner->recipe_file())},
                                          file.manifest.recipe_id);
    if (!cell.user_indexes().empty()) file.manifest.user_indexes = cell.user_indexes();
    for (const char* table : {"publish", "audit", "repair"})
      file.manifest.recipe.set(table, cell.resolved[table]);
    audit::Options options = audit_options_for(*name, *file.output, *policy_);
    options.is_from_build = file.manifest.is_built();
    return options;
  }

  void audit(Progress& progress) {
    audit::Request request = {.with = request_->with, .jobs = request_->jobs, .progress = &progress};
    Strings projects;
    Paths wheels;
    for (const ReleaseRequest::File& given : request_->files) {
      audit::Options& options = request.inputs.emplace_back(given.path, admit(given)).options;
      if (request_->adjust_audit) request_->adjust_audit(options);
      if (!destination_->rules().empty()) options.index = destination_->rules();
      // The audit finds a wheel's shared libraries by itself.
      const auto name = pep::WheelName::try_parse(given.path.filename().native());
      if (!name || name->is_of_shared_libraries()) continue;
      wheels.push_back(given.path);
      add_unique(projects, name->project());
    }
    // Projects that go out together may depend on one another.
    if (projects.size() > 1) append(request.with, wheels);
    facts_.audit = audit::audit(request, *policy_);
  }

  void add_what_the_audit_read() {
    if (facts_.files.size() != request_->files.size())
      fail("a file has no valid name, and the check that says why is off");
    std::set<Strings> seen;
    std::vector<GateFile> distinct;
    for (size_t i = 0; i < facts_.files.size(); ++i) {
      const audit::Audited& audited = facts_.audit.wheels[i];
      GateFile& file = facts_.files[i];
      file.sha256 = audited.summary.sha256;
      file.requirements = pep::Headers(audited.summary.metadata).all("Requires-Dist");
      file.profile = static_cast<const compare::Profile&>(audited.summary);
      file.has_stand_in_runtime = audited.summary.has_stand_in_runtime;
      file.has_variant_file = audited.summary.variant != nullptr;
      audited_[{file.file, file.sha256}] = &audited;
      const auto twin = seen.insert({file.file, file.sha256, file.channel});
      if (twin.second) {
        distinct.push_back(std::move(file));
        continue;
      }
      // Two copies of one wheel go as one, with what the manifests of both say against it.
      const auto is_twin = [&](const GateFile& other) {
        return Strings{other.file, other.sha256, other.channel} == *twin.first;
      };
      GateFile& first = *find_by(distinct, is_twin, true);
      if (!first.manifest.is_built()) std::swap(first, file);
      store::merge(first.manifest.test_runs, file.manifest.test_runs);
      first.manifest.standing = std::max(first.manifest.standing, file.manifest.standing);
    }
    facts_.files = std::move(distinct);
  }

  /// Returns the releases of the files, of the recipe's other projects, and of their shared libraries.
  std::set<ReleaseId> related_releases() const {
    std::set<std::string> planned_projects;
    for (const recipe::Output& output : facts_.planned) {
      if (output.kind != recipe::Output::Kind::Libraries && !output.project().empty())
        planned_projects.insert(output.project());
    }
    std::set<ReleaseId> releases;
    for (const GateFile& file : facts_.files) {
      const auto [own, version, night] = release_of(file.name());
      std::set<std::string> related = file.output ? planned_projects : std::set<std::string>();
      related.insert({own, file.identity.project});
      for (const std::string& project : related) releases.emplace(project, version, night);
      if (const auto pin = wheel::pinned_libraries(file.name(), file.requirements))
        releases.emplace(file.name().libraries_project(), pin->without_local(), pin->nightly_date());
    }
    return releases;
  }

  void list_destination() {
    const std::set<ReleaseId> releases = related_releases();
    std::set<std::string> projects;
    for (const ReleaseId& release : releases) projects.insert(std::get<0>(release));
    for (const std::string& project : projects) {
      for (const publish::Listed& listed : destination_->list(project)) {
        const auto name = pep::WheelName::try_parse_distribution(listed.file_name);
        if (!name) continue;
        listings_.push_back(listed);
        if (listed.upload_time) {
          std::int64_t& opened =
              opened_.try_emplace({project, name->version}, *listed.upload_time).first->second;
          opened = std::min(opened, *listed.upload_time);
        }
        if (listed.is_yanked) continue;
        GateFile& file = facts_.listed.emplace_back(
            releases.contains(release_of(*name))
                ? identified(listed.file_name, *name, published_manifest(listed, *destination_))
                : GateFile{.file = listed.file_name, .identity = store::Identity::of(*name, {})});
        file.sha256 = listed.sha256;
        file.channel = listed.channel;
        listed_at_[{file.file, file.sha256, file.channel}] = facts_.listed.size() - 1;
      }
    }
  }

  /// The manifest that a wheel went out with is its record, and only gains later test runs and its present
  /// standing.
  std::string manifest_to_publish(const GateFile& file, const fs::path& path) const {
    if (!sys::is_file(store::manifest_path(path))) return "";
    store::Manifest manifest = file.manifest;
    if (manifest.wheel.sha256.empty()) manifest.wheel = {.file = file.file, .sha256 = file.sha256};
    const auto known = listed_at_.find({file.file, file.sha256, file.channel});
    if (known == listed_at_.end()) return manifest.published().text();
    store::Manifest there = facts_.listed[known->second].manifest;
    if (there.wheel.sha256.empty() && there.test_runs.empty()) return manifest.published().text();
    there.wheel = {.file = file.file, .sha256 = file.sha256};
    store::merge(there.test_runs, manifest.published().test_runs);
    if (!manifest.must_pass.empty()) there.must_pass = manifest.must_pass;
    if (!manifest.user_indexes.empty()) there.user_indexes = manifest.user_indexes;
    if (manifest.is_built()) there.standing = manifest.standing;
    return there.published().text();
  }

  void prepare_upload(GateFile& file) {
    const audit::Audited& audited = *audited_.at({file.file, file.sha256});
    const publish::Upload& upload = result_.uploads.emplace_back(
        publish::Upload{.file = std::make_shared<const sys::File>(sys::File::open(audited.path)),
                        .name = file.name(),
                        .sha256 = file.sha256,
                        .metadata = audited.summary.metadata,
                        .manifest = manifest_to_publish(file, audited.path),
                        .variant = audited.summary.variant,
                        .channel = file.channel,
                        .attestations = file.attestations,
                        .gpu_code = file.name().is_sdist() || file.profile.unread_libraries
                                        ? Value()
                                        : compare::gpu_code_json(file.profile.gpu_code)});
    file.size = upload.file->size();
    try {
      file.is_already_there = destination_->has(upload);
    } catch (const Rejected& error) {
      file.conflict = error.what();
    }
    result_.deliveries.push_back(file.is_already_there ? publish::Delivery::AlreadyThere
                                                       : publish::Delivery::Sent);
    const bool is_tested = !file.name().is_sdist() && !file.is(recipe::Output::Kind::Libraries);
    result_.what_has_run.push_back(is_tested ? store::what_has_run(file.manifest.test_runs, file.sha256,
                                                                   !audited.summary.gpu_targets.empty())
                                             : "");
  }

  void compare_with_previous_releases(Progress& progress) {
    wheel::KnownMembers known(1);
    find_upgrades(facts_, listings_, *destination_,
                  {.policy = *policy_, .jobs = request_->jobs, .progress = &progress, .known = &known},
                  cache_->root());
    for (const Upgrade& upgrade : facts_.upgrades) {
      const std::string channel = facts_.has_channels ? facts_.files[upgrade.newer.front()].channel : "";
      for (const compare::Profile& old : upgrade.older)
        add_unique(result_.compared_with, fmt("{} {}{}", old.name->project(), old.name->version_and_label(),
                                              channel.empty() ? "" : " in " + channel));
    }
  }

  /// An index may stop taking files for a release some days after its first one.
  Strings closing_releases() const {
    constexpr std::int64_t day = 86'400;
    const policy::IndexRules& index = facts_.index_rules;
    const std::int64_t open_for = static_cast<std::int64_t>(index.open_days) * day;
    Strings notes;
    for (const GateFile& file : facts_.files) {
      const auto opened = opened_.find({file.name().project(), file.name().version});
      if (open_for == 0 || file.is_already_there || opened == opened_.end()) continue;
      const std::int64_t age = seconds_now() - opened->second;
      if (age < open_for / 2) continue;
      add_unique(notes, fmt("{} takes new files for a release only for {} days after its first one. For {} "
                            "{}, that time {} at {}",
                            index.name, index.open_days, file.name().project(), file.name().version.text(),
                            age < open_for ? "ends" : "ended", iso_time(opened->second + open_for)));
    }
    return notes;
  }

  const ReleaseRequest* request_;
  publish::Destination* destination_;
  const store::Cache* cache_;
  const policy::Policy* policy_;
  GateFacts facts_;
  std::vector<publish::Listed> listings_;
  std::map<Strings, const audit::Audited*> audited_;  ///< By name and hash.
  std::map<Strings, size_t> listed_at_;               ///< By name, hash and channel.
  /// When the destination got the first file of each project and version.
  std::map<std::pair<std::string, pep::Version>, std::int64_t> opened_;
  ReleaseResult result_;
};

}  // namespace

audit::Options audit_options_for(const pep::WheelName& name, const recipe::Output& output,
                                 const policy::Policy& policy) {
  const recipe::Cell& cell = output.cell();
  audit::Options options = audit::Options::for_output(output, policy);
  if (!cell.version.empty()) options.versions.push_back({.source = "the recipe", .versions = {cell.version}});
  const std::string& tag = cell.sources.front().tag;
  if (name.version.nightly_date().empty() && std::ranges::any_of(tag, is_digit))
    options.versions.push_back({.source = "the recipe's git tag", .versions = {tag}});
  return options;
}

ReleaseResult release(const ReleaseRequest& request, publish::Destination& destination,
                      const store::Cache& cache, const policy::Policy& policy, Progress& progress) {
  ReleaseResult result = Release(request, destination, cache, policy).prepare(progress);
  if (!request.dry_run && !result.uploads.empty()) result.deliveries = destination.deliver(result.uploads);
  return result;
}

}  // namespace wheelsmith::pipeline
