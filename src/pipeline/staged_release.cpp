#include "pipeline/staged_release.hpp"

#include "base/text.hpp"
#include "pep/name.hpp"
#include "pipeline/installer_check.hpp"
#include "pipeline/related_files.hpp"
#include "publish/offers.hpp"
#include "publish/selection.hpp"
#include "sys/folder.hpp"
#include "sys/url.hpp"

namespace wheelsmith::pipeline {

StagedRelease::StagedRelease(const std::string& index, const std::string& requirement,
                             const store::Cache& cache, Progress& progress)
    : index_(publish::open_storage(index, progress), progress), progress_(&progress) {
  const auto [project, version] = split_once(requirement, "==");
  const auto parsed = pep::Version::parse(version);
  if (!pep::is_valid_name(project) || !parsed)
    fail("with --from, name the release as NAME==VERSION, and not as '{}'", requirement);
  version_ = *parsed;
  const std::vector<publish::Listed> all = index_.list(pep::canonical_name(project));
  for (const publish::Listed& file :
       with_derived_wheels(files_of_versions(all, {version_.text()}, index_.name()), all, index_)) {
    const pep::WheelName name = pep::WheelName::parse_distribution(file.file_name);
    if (!file.is_yanked && !name.is_sdist())
      wheels_.push_back({.listed = file, .name = name, .manifest = published_manifest(file, index_)});
  }
  // Shards of one suite may run side by side, so this takes the first folder that no other run holds.
  for (unsigned slot = 0; !lock_; ++slot) {
    folder_ = cache.place(fmt("work/staged-{}", slot));
    lock_ = sys::FileLock::try_to_take(folder_.native() + ".lock");
  }
  sys::reset_folder(folder_);
}

StagedRelease::~StagedRelease() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

Paths StagedRelease::fetch(const Filter& is_wanted) {
  Paths files;
  std::vector<publish::Listed> chosen;
  for (const auto& [listed, name, manifest] : wheels_) {
    if (find_by(chosen, &publish::Listed::file_name, listed.file_name) ||
        !is_wanted(store::Identity::of(name, manifest), manifest))
      continue;
    if (!name.is_for_machine(sys::host_machine())) {
      progress_->say(fmt("note: {} is left out, since it is for another kind of machine", listed.file_name));
      continue;
    }
    files.push_back(index_.fetch(chosen.emplace_back(listed), folder_));
  }
  if (files.empty()) fail("{} has no wheel of that version for this machine and selection", index_.name());
  for (const publish::Listed& libraries : index_.list(wheels_.front().name.libraries_project())) {
    if (!users_of_libraries(libraries, chosen).empty()) index_.fetch(libraries, folder_);
  }
  return files;
}

std::vector<const StagedRelease::Staged*> StagedRelease::listings_of(const fs::path& wheel) const {
  std::vector<const Staged*> listings;
  for (const Staged& staged : wheels_) {
    if (staged.listed.file_name == wheel.filename()) listings.push_back(&staged);
  }
  return listings;
}

void StagedRelease::record(const fs::path& wheel, const ManifestEdit& edit) {
  for (const Staged* staged : listings_of(wheel)) index_.update_manifest(staged->listed, edit);
}

/// Users name a version without its local part, unless a recipe has put several into one channel.
std::string StagedRelease::requirement_for(const Staged& wheel) const {
  const bool has_sibling = std::ranges::any_of(wheels_, [&](const Staged& other) {
    return other.listed.channel == wheel.listed.channel && other.name.version != wheel.name.version &&
           other.manifest.is_built() &&
           other.manifest.made_from.source_rules == wheel.manifest.made_from.source_rules;
  });
  const pep::Version& own = wheel.name.version;
  return fmt("{}=={}", wheel.name.project(),
             (has_sibling || !version_.local.empty() ? own : own.without_local()).text());
}

void StagedRelease::prepare(testing::Request& request, TestOccasion& occasion,
                            const toolchain::Provisioner& provisioner, sys::File& log) {
  const std::vector<const Staged*> listings = listings_of(request.wheel);
  const Staged& first = *listings.front();
  add_unique(request.indexes.extra, sys::path_in_file_url(index_.url_for_installers(first.listed.channel)));
  for (const std::string& index : first.manifest.user_indexes) add_unique(request.indexes.extra, index);
  if (request.recheck) return;
  occasion.record_in_index = [this, wheel = request.wheel](const ManifestEdit& edit) { record(wheel, edit); };
  // pip ignores a wheel variant, and one shard answers for the others.
  if (first.name.is_variant() || request.shard.number > 1) return;
  occasion.add_checks = [this, listings, &request, &provisioner, &log](testing::Result& result) {
    for (const Staged* staged : listings) {
      const std::string& channel = staged->listed.channel;
      Strings requirements = {requirement_for(*staged)};
      append(requirements, mapped(request.against, &recipe::Against::test_pin));
      check_installers(publish::install_arguments(requirements, index_.url_for_installers(channel),
                                                  staged->manifest.user_indexes),
                       channel.empty() ? "" : " from " + channel, request, provisioner, log, result);
    }
  };
}

}  // namespace wheelsmith::pipeline
