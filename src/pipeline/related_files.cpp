#include "pipeline/related_files.hpp"

#include <set>

#include "base/format.hpp"
#include "pipeline/gate.hpp"

namespace wheelsmith::pipeline {

using publish::Listed;

store::Manifest published_manifest(const Listed& file, publish::Destination& index) {
  const std::string text = index.manifest_of(file);
  if (text.empty()) return {};
  return store::Manifest::parse(text, fmt("the manifest of {} in {}", file.file_name, index.name()));
}

std::vector<Listed> with_derived_wheels(std::vector<Listed> chosen, const std::vector<Listed>& all,
                                        publish::Destination& index) {
  std::set<pep::Version> versions;
  std::set<ReleaseId> releases;
  for (const Listed& file : chosen) {
    const pep::WheelName name = pep::WheelName::parse_distribution(file.file_name);
    versions.insert(name.version);
    releases.insert(release_of(name));
  }
  const auto is_of_chosen_version = [&](const std::string& file) {
    const auto name = pep::WheelName::try_parse_distribution(file);
    return name && versions.contains(name->version);
  };
  // The plain wheel beside the variants is theirs too. Any other retagged wheel is a release of its own.
  std::set<pep::Version> with_variants;
  for (const Listed& file : all) {
    const pep::WheelName name = pep::WheelName::parse_distribution(file.file_name);
    if (name.is_variant()) with_variants.insert(name.version);
  }
  for (const Listed& file : all) {
    const pep::WheelName name = pep::WheelName::parse_distribution(file.file_name);
    if (versions.contains(name.version) || !releases.contains(release_of(name))) continue;
    const store::Manifest manifest = published_manifest(file, index);
    if ((!manifest.slimmed_for().empty() || with_variants.contains(name.version)) &&
        std::ranges::any_of(manifest.ancestors(), is_of_chosen_version))
      chosen.push_back(file);
  }
  return chosen;
}

std::vector<Listed> users_of_libraries(const Listed& libraries, std::vector<Listed> dependents) {
  const pep::WheelName own = pep::WheelName::parse_distribution(libraries.file_name);
  std::erase_if(dependents, [&](const Listed& file) {
    const pep::WheelName name = pep::WheelName::parse_distribution(file.file_name);
    return !own.is_of_shared_libraries() || name.is_sdist() || file.is_yanked ||
           file.channel != libraries.channel ||
           (name.version != own.version && name.version != own.version.without_local());
  });
  return dependents;
}

}  // namespace wheelsmith::pipeline
